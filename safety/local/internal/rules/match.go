package rules

import (
	"github.com/mcpsafety/mcpsafetyprocessor/safety/local/internal/words"
)

// The matcher holds a window of tokens: some that it has matched, which give
// context, then a batch, then some that it will match next time.
const (
	history   = 160
	batch     = 384
	lookAhead = 40
	window    = history + batch + lookAhead
)

// Hit is a match of a rule.
type Hit struct {
	Rule       int
	Score      float64
	Start, End int
	// Mention reports a match that is quoted as an example. Its score is lowered.
	Mention bool
}

// progress is the latest match of a pattern's steps up to some step. Keeping
// only the latest is enough, because gaps have only an upper bound. It is also
// what makes the time linear: nothing is ever tried twice.
type progress struct {
	start, end int         // token numbers, counted over the matcher's life
	clock      words.Width // at end
}

// Matcher finds the hits in one text at a time, a batch at a time.
type Matcher struct {
	// Hits are those of the last batch, in the order of their ends.
	Hits []Hit

	set      *Set
	text     string
	surface  int
	splitter words.Splitter
	progress []progress // by step

	origin  int // the number of the text's first token
	base    int // the number of tokens[0]
	matched int // tokens before this index have been matched
	n       int // tokens in the window
	done    bool
	tokens  [window]words.Token
	values  [window]uint32          // what the table has for each token by itself
	clocks  [window + 1]words.Width // the sum of the widths before each token
	worth   [window + 1]int         // the tokens at which a phrase may end
}

// NewMatcher returns a matcher for the set.
func (s *Set) NewMatcher() *Matcher {
	return &Matcher{set: s, progress: make([]progress, len(s.steps))}
}

// Reset starts on text. surface is an index of [Scores].
func (m *Matcher) Reset(text string, surface int) {
	// Token numbers run on, so progress in an earlier text needs no clearing.
	m.base += m.n
	m.origin, m.matched, m.n, m.done = m.base, 0, 0, false
	m.text, m.surface = text, surface
	m.splitter.Reset(text)
}

// Hints returns the splitter's hints for the last batch.
func (m *Matcher) Hints() []words.Hint { return m.splitter.Hints }

// Next reads a batch, and reports whether there was one.
func (m *Matcher) Next() bool {
	if m.done {
		return false
	}
	m.slide()
	from := m.n
	m.n += m.splitter.Fill(m.tokens[from:])
	m.lookUp(from)

	upTo := max(m.n-lookAhead, m.matched)
	if m.done = m.splitter.Done(); m.done {
		upTo = m.n
	}
	m.Hits = m.Hits[:0]
	for _, i := range m.sift(upTo) {
		m.advance(i)
	}
	m.matched = upTo
	return true
}

func (m *Matcher) slide() {
	drop := m.matched - history
	if drop <= 0 {
		return
	}
	copy(m.tokens[:], m.tokens[drop:m.n])
	copy(m.values[:], m.values[drop:m.n])
	copy(m.clocks[:], m.clocks[drop:m.n+1])
	m.base, m.matched, m.n = m.base+drop, history, m.n-drop
}

// lookUp and sift see every token, and are written to compile without branches.
func (m *Matcher) lookUp(from int) {
	table, tokens, clock := m.set.singles, m.tokens[from:m.n], m.clocks[from]
	values, clocks := m.values[from:][:len(tokens)], m.clocks[from+1:][:len(tokens)]
	for i := range tokens {
		v := table.Find(tokens[i].Hash)
		clock += tokens[i].Width & (words.Width(v/flagFiller) - 1)
		values[i], clocks[i] = v, clock
	}
}

func (m *Matcher) sift(upTo int) []int {
	var before uint64
	if m.matched > 0 {
		before = m.tokens[m.matched-1].Hash
	}
	n, pairs := 0, &m.set.pairs
	for i := m.matched; i < upTo; i++ {
		h := m.tokens[i].Hash
		word, bit := pairs.place(before, h)
		m.worth[n] = i
		v := uint64(m.values[i])
		n += int((*word>>bit&(-v>>63) | v/flagUsed) & 1)
		before = h
	}
	return m.worth[:n]
}

// advance moves on each pattern that waits for a phrase which ends at token last.
func (m *Matcher) advance(last int) {
	key, value := m.tokens[last].Hash, m.values[last]
	for first := last; value != 0; {
		if value&flagUsed != 0 {
			m.take(m.set.terms[value&termMask].steps[m.surface], first, last+1)
		}
		if first--; first < 0 {
			return
		}
		key = words.Mix(key, m.tokens[first].Hash)
		value = m.set.phrases.Find(key)
	}
}

// take tries the phrase tokens[first:end] as each of the steps.
func (m *Matcher) take(steps []int, first, end int) {
	number, clock := m.base+first, m.clocks[first]
	for _, s := range steps {
		step, start := &m.set.steps[s], number
		if !step.first {
			p := &m.progress[s-1]
			if (clock-p.clock)&step.mask > step.gap || p.end <= m.origin || p.end > number {
				continue
			}
			start = p.start
		}
		if step.completes != nil {
			m.confirm(step.completes, span{max(start-m.base, 0), end})
			continue
		}
		p := &m.progress[s]
		if p.end == m.base+end && p.start < start {
			continue // keep the longer match, whose guards see the true start
		}
		*p = progress{start, m.base + end, m.clocks[end]}
	}
}
