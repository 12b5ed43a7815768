package local

import (
	"slices"
	"strings"

	"github.com/mcpsafety/mcpsafetyprocessor/internal/sensitive"
	"github.com/mcpsafety/mcpsafetyprocessor/safety/local/internal/words"
)

// passage is a scored part of a layer.
type passage struct {
	score      float64
	text       string // the whole layer
	start, end int
	decoded    bool
}

// evidence returns a copy of the passage, as valid UTF-8.
func (p passage) evidence() string {
	if p.decoded {
		p = p.maskable()
	}
	return strings.Clone(strings.ToValidUTF8(strings.TrimSpace(p.text[p.start:p.end]), "\ufffd"))
}

// maskable moves the edges of a decoded passage out of anything that must be
// masked. Such a passage is masked by itself, since the original does not hold
// it, and half a key or card number would not be recognised.
func (p passage) maskable() passage {
	const reach = 256
	joins := func(i int) bool { // the bytes on both sides of i belong together
		before, after := words.At(p.text, i-1), words.At(p.text, i)
		return isGraphic(before) && isGraphic(after) ||
			words.IsDigit(before) && words.IsDigit(words.At(p.text, i+1)) ||
			words.IsDigit(after) && words.IsDigit(words.At(p.text, i-2))
	}
	from, to := max(0, p.start-reach), min(len(p.text), p.end+reach)
	for p.start > from && joins(p.start) {
		p.start--
	}
	for p.end < to && joins(p.end) {
		p.end++
	}
	for _, m := range sensitive.Secrets(p.text[from:to]) {
		start, end := from+m.Start, from+m.End
		if start <= p.start && p.start < end { // take its label along
			p.start = from
		}
		if start < p.end && p.end < end {
			p.end = end
		}
	}
	return p
}

func isGraphic(c byte) bool { return c > ' ' && c < 0x7f }

// tally keeps each rule's strongest passage in one string.
type tally struct {
	best  []passage // by rule
	fired []int     // the rules that have one
	signs []sign    // each rule's strongest among the recent
}

type sign struct {
	rule int
	passage
}

func (t *tally) reset() {
	for _, rule := range t.fired {
		t.best[rule] = passage{}
	}
	t.fired = t.fired[:0]
	t.startText()
}

// startText forgets the signs, whose offsets mean nothing in another layer.
func (t *tally) startText() {
	clear(t.signs)
	t.signs = t.signs[:0]
}

func (t *tally) add(rule int, p passage) {
	if t.best[rule].score == 0 {
		t.fired = append(t.fired, rule)
	}
	if p.score > t.best[rule].score {
		t.best[rule] = p
	}
}

// Signs of different rules add up if they end within signReach bytes of each
// other, to at most maxCombined.
const (
	signReach   = 600
	maxCombined = 0.9
)

// addSign is add for a hit that counts together with its neighbours: each
// takes its share of the doubt that remains. The strongest gets the sum, so an
// exception for that one rule lets the whole finding pass.
func (t *tally) addSign(rule int, p passage) {
	t.add(rule, p)
	t.signs = slices.DeleteFunc(t.signs, func(s sign) bool {
		return p.end-s.end > signReach || s.rule == rule && s.score <= p.score
	})
	if slices.ContainsFunc(t.signs, func(s sign) bool { return s.rule == rule }) {
		return
	}
	lead, doubt := sign{rule, p}, 1-p.score
	for _, s := range t.signs {
		if s.end > p.start { // the same words, seen by two rules
			continue
		}
		doubt *= 1 - s.score
		if s.score > lead.score {
			lead = s
		}
	}
	t.signs = append(t.signs, sign{rule, p})
	if sum := min(1-doubt, maxCombined); sum > lead.score+rounding {
		lead.score = sum
		t.add(lead.rule, lead.passage)
	}
}

const rounding = 1e-9
