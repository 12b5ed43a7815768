package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/input"
	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/launch"
	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/policy"
	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/target"
)

// maxTargets bounds the look-ups, and so the bill, of one decision.
const maxTargets = 32

// request is what one decision is about.
type request struct {
	sources []*builtin
	targets []target.Target
	// programs stands for the commands that are more than their targets.
	programs []string
	// outcomes has what was settled without asking a source.
	outcomes []outcome
}

func (r *request) read(read func(*request)) {
	defer func() {
		if recover() != nil {
			r.settle(policy.Failed(policy.InternalException, "reading the target panicked"))
		}
	}()
	read(r)
	if len(r.targets)+len(r.outcomes) == 0 {
		r.settle(policy.Failed(policy.Missing, "no server URL, package or command was given"))
	}
}

func (r *request) settle(a policy.Answer) { r.outcomes = append(r.outcomes, outcome{Answer: a}) }

func (r *request) add(t target.Target, err error) {
	switch {
	case err != nil:
		r.settle(policy.New(policy.Unknown, "invalid_target", err.Error()))
	case slices.Contains(r.targets, t):
	case len(r.targets) == maxTargets:
		r.settle(policy.New(policy.Unknown, "too_many_targets", "one decision covers at most 32 targets"))
	default:
		r.targets = append(r.targets, t)
	}
}

func (r *request) addTargets(targets []string) {
	for _, s := range targets {
		if strings.TrimSpace(s) == "" {
			r.settle(policy.Failed(policy.Missing, "a target is empty"))
			continue
		}
		r.add(target.Parse(s))
	}
}

func (r *request) addCommand(c input.Command) {
	if strings.TrimSpace(strings.Join(c.Args, "")) == "" {
		r.settle(policy.Failed(policy.Missing, "the command is empty"))
		return
	}
	parsed := launch.Parse(c.Args, c.Env)
	for _, t := range parsed.Targets {
		r.add(t, nil)
	}
	if len(parsed.Problems) == 0 {
		return
	}
	if label := "command:" + cmp.Or(parsed.Program, "?"); len(r.programs) < maxTargets && !slices.Contains(r.programs, label) {
		r.programs = append(r.programs, label)
	}
	if slices.ContainsFunc(r.sources, func(s *builtin) bool { return s.vouches != nil && s.vouches(parsed.Words) }) {
		r.settle(policy.New(policy.NoKnownFinding, "allow_listed", "the command is on the allow list"))
	} else {
		r.settle(policy.Answer{State: policy.Unknown, Reasons: parsed.Problems})
	}
}

// labels names what was asked about, in a form that is safe to show.
func (r *request) labels() []string {
	labels := make([]string, 0, len(r.targets)+len(r.programs))
	for _, t := range r.targets {
		labels = append(labels, t.String())
	}
	return append(labels, r.programs...)
}

func (r *request) addInput(json []byte) {
	in, err := input.Parse(json)
	if err != nil {
		r.settle(policy.Failed(policy.Missing, err.Error()))
		return
	}
	if in.Unreadable != "" {
		r.settle(policy.New(policy.Unknown, "invalid_target", in.Unreadable))
	}
	for _, url := range in.URLs {
		r.add(target.ParseURL(url))
	}
	for _, name := range in.Packages {
		targets, err := target.ParsePackage(name)
		if err != nil {
			r.add(target.Target{}, err)
		}
		for _, t := range targets {
			r.add(t, nil)
		}
	}
	for _, c := range in.Commands {
		r.addCommand(c)
	}
}
