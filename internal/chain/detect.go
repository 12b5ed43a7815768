package chain

import (
	"cmp"
	"context"
	"slices"

	"github.com/mcpsafety/mcpsafetyprocessor/internal/jsontext"
	"github.com/mcpsafety/mcpsafetyprocessor/internal/sensitive"
	"github.com/mcpsafety/mcpsafetyprocessor/safety"
)

// Emitters repeat one text under several keys. The replies for the first few
// long strings are kept, so that each is checked once.
const (
	minRepeated = 64
	maxRepeated = 16
)

// detect runs the detector on every string. It never stops at a finding, since
// a later one may be stronger.
func (c *Chain) detect(ctx context.Context, doc *jsontext.Doc, in safety.Input, res *Result) {
	var (
		texts   [maxRepeated]string
		replies [maxRepeated]reply
		kept    int
	)
	for i, s := range doc.Strings {
		if i%64 == 0 && ctx.Err() != nil {
			res.fail(c.detector.name, ctx.Err())
			return
		}
		in.Text = s.Text
		var r reply
		if seen := slices.Index(texts[:kept], s.Text); seen >= 0 {
			r = replies[seen]
		} else if r = c.detector.check(ctx, in); len(s.Text) >= minRepeated && kept < maxRepeated {
			texts[kept], replies[kept] = s.Text, r
			kept++
		}
		checked := call{checker: c.detector, in: in}
		if r.Flagged {
			checked.field, checked.secret = doc.Pointer(i), sensitive.IsSecretValue(doc.Name(i), s.Text)
		}
		c.record(res, &checked, &r)
	}
}

// record adds the reply to one call to res, less the excepted findings.
func (c *Chain) record(res *Result, to *call, r *reply) {
	res.Checked = true
	if r.err != nil {
		res.fail(to.checker.name, r.err)
	}
	if !r.Flagged {
		res.score(r.Score, r.HasScore)
		return
	}
	findings := r.Findings
	if len(findings) == 0 {
		findings = []safety.Finding{{Score: r.Score}}
	}
	excepted := res.Excepted
	for _, f := range findings {
		f.Rule, f.Field = cmp.Or(f.Rule, to.checker.name), to.field
		if c.excepts(to.in, f) {
			res.Excepted++
			continue
		}
		found := Finding{Finding: f, Checker: to.checker.name, Surface: to.in.Surface, Text: to.in.Text}
		if to.secret {
			found.Text, found.Evidence = sensitive.Hidden, sensitive.Hidden
		}
		res.flag(found)
	}
	if res.Excepted == excepted {
		res.score(r.Score, r.HasScore)
	}
}
