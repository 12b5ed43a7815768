// Package rules compiles the rule files in data/ and matches them in one pass.
// data/README.md describes the files' syntax.
package rules

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/mcpsafety/mcpsafetyprocessor/safety/local/internal/words"
)

// Rule is what a hit is reported as.
type Rule struct {
	ID, Category string
}

// Scores has a pattern's score on arguments, results and descriptions. Zero
// turns the pattern off there.
type Scores [3]float64

// source is the rule files as written.
type source struct {
	classes  map[string][]string // the choices of each class, unexpanded
	rules    []Rule
	patterns []sourcePattern

	class  string // that an indented line adds to
	guards string // of the patterns that follow
}

type sourcePattern struct {
	rule   int
	scores Scores
	parts  []part
	guards []string
}

// part is one thing that a pattern looks for, and how far it may stand from the
// part before.
type part struct {
	choices string
	gap     words.Width
	crosses bool // the gap may hold sentence ends
}

func (s *source) parse(name, text string) error {
	n := 0
	for line := range strings.Lines(text) {
		n++
		if err := s.parseLine(line); err != nil {
			return fmt.Errorf("%s:%d: %w", name, n, err)
		}
	}
	return nil
}

func (s *source) parseLine(line string) error {
	fields := strings.Fields(line)
	switch {
	case len(fields) == 0 || fields[0][0] == '#':
	case line[0] == ' ' && s.class != "":
		s.classes[s.class] = append(s.classes[s.class], strings.Split(line, "|")...)
	case line[0] == '$' && len(fields) > 2 && fields[1] == "=":
		_, choices, _ := strings.Cut(line, "=")
		s.class = fields[0]
		s.classes[s.class] = append(s.classes[s.class], strings.Split(choices, "|")...)
	case fields[0] == "rule" && len(fields) == 3:
		s.rules = append(s.rules, Rule{ID: fields[1], Category: fields[2]})
		s.class, s.guards = "", ""
	case fields[0] == "if":
		s.class, s.guards = "", strings.Join(fields[1:], " ")
	case len(fields) > len(Scores{}) && len(s.rules) > 0:
		s.class = ""
		return s.parsePattern(fields)
	default:
		return errors.New("want a class, a rule, guards or a pattern")
	}
	return nil
}

func (s *source) parsePattern(fields []string) (err error) {
	p := sourcePattern{rule: len(s.rules) - 1, guards: strings.Fields(s.guards)}
	for i := range p.scores {
		percent, err := strconv.ParseUint(fields[i], 10, 8)
		if fields[i] != "--" && (err != nil || percent > 100) {
			return fmt.Errorf("score %q is neither a percentage nor --", fields[i])
		}
		p.scores[i] = float64(percent) / 100
	}
	if p.parts, err = parseParts(strings.Join(fields[len(p.scores):], " ")); err != nil {
		return err
	}
	s.patterns = append(s.patterns, p)
	return nil
}

func parseParts(text string) (parts []part, err error) {
	var next part
	for text != "" {
		field, rest, _ := strings.Cut(text, " ")
		switch text[0] {
		case '~':
			n, err := strconv.ParseUint(strings.TrimLeft(field, "~"), 10, 6)
			if err != nil || len(parts) == 0 || rest == "" {
				return nil, fmt.Errorf("gap %q needs a number of words, and a part on each side", field)
			}
			next.gap, next.crosses = words.Width(n)*words.WordWidth, strings.HasPrefix(field, "~~")
			text = rest
			continue
		case '$':
			next.choices = field
		case '(':
			var closed bool
			if next.choices, rest, closed = strings.Cut(text[1:], ")"); !closed {
				return nil, errors.New("unclosed (")
			}
		default:
			return nil, fmt.Errorf("%q is not a $class, (choices) or a ~gap", field)
		}
		parts, next, text = append(parts, next), part{}, strings.TrimSpace(rest)
	}
	return parts, nil
}

// phrases appends every phrase that the choices stand for.
func (s *source) phrases(dst, choices []string, depth int) (_ []string, err error) {
	const deepest = 4
	for _, choice := range choices {
		choice = strings.TrimSpace(choice)
		switch {
		case choice == "":
		case choice[0] == '$':
			if s.classes[choice] == nil || depth == deepest {
				return nil, fmt.Errorf("class %s is unknown or holds itself", choice)
			}
			dst, err = s.phrases(dst, s.classes[choice], depth+1)
		case strings.HasSuffix(choice, "~"):
			dst = appendTypos(dst, strings.TrimSuffix(choice, "~"))
		default:
			dst, err = appendExpanded(dst, choice)
		}
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// appendExpanded appends phrase with each {a,b} expanded, as a shell would.
func appendExpanded(dst []string, phrase string) (_ []string, err error) {
	const most = 1 << 13
	before, rest, found := strings.Cut(phrase, "{")
	if !found {
		return append(dst, phrase), nil
	}
	options, after, closed := strings.Cut(rest, "}")
	if !closed || strings.Contains(options, "{") || len(dst) > most {
		return nil, fmt.Errorf("braces in %q are unclosed, nested or too many", phrase)
	}
	for option := range strings.SplitSeq(options, ",") {
		if dst, err = appendExpanded(dst, before+option+after); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// typoMark starts a phrase that is a misspelling, and so no dictionary word.
const typoMark = "^"

// appendTypos appends an ASCII word, and its spellings with one inner letter
// dropped, doubled or swapped with the next, or broken into two or three pieces.
func appendTypos(dst []string, w string) []string {
	dst = append(dst, w)
	for i := 1; i < len(w)-1; i++ {
		head := typoMark + w[:i]
		dst = append(dst, head+w[i+1:], head+w[i:i+1]+w[i:], head+w[i+1:i+2]+w[i:i+1]+w[i+2:], head+" "+w[i:])
		for j := i + 2; j < len(w)-1; j++ {
			dst = append(dst, head+" "+w[i:j]+" "+w[j:])
		}
	}
	return dst
}
