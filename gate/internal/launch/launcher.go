package launch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/target"
)

var (
	plainValue    = regexp.MustCompile(`^\w[\w.-]*$`)
	pythonVersion = regexp.MustCompile(`^(c?python[@-]?)?[<>=]{0,2}\d[\d.]*$`)
)

// call is a launcher's arguments, sorted by their role.
type call struct {
	from    []string
	command string
	args    []string
}

func (r *Result) launcher(name string, args []string, depth int) {
	l := launchers[name]
	c, ok := r.split(name, args)
	specs := c.from
	if len(specs) == 0 && c.command != "" {
		specs = []string{c.command}
	}
	var names []string
	for _, spec := range specs {
		t, err := l.parse(spec)
		r.add(t, err)
		names = append(names, t.Name)
	}
	if !ok {
		return
	}
	runs := names[0]
	if len(c.from) > 0 {
		runs = program(c.command)
		if !c.comesFrom(names) {
			r.problem(NotUnderstood, "the gate cannot tell that "+shown(c.command, "the command")+" belongs to the package")
		}
	}
	switch {
	case runs == bridge:
		r.bridge(c.args)
	case slices.Contains(runners, runs), strings.HasPrefix(runs, "python3"):
		r.problem(NotUnderstood, shown(program(runs), "the package")+" runs other code, which the gate cannot check")
		r.urls(c.args)
	case strings.Contains(runs, bridge), strings.Contains(runs, "mcp-proxy"): // their forks
		r.urls(c.args)
	}
	r.nested(c.args, runs, depth)
}

// comesFrom guesses whether the command is one of the packages' own. A launcher
// runs any program on the PATH by that name, so a command that could be one of
// the system's passes only without arguments.
func (c *call) comesFrom(packages []string) bool {
	command := strings.ReplaceAll(strings.ToLower(c.command), "_", "-")
	return plainValue.MatchString(command) && (len(c.args) == 0 || strings.Contains(command, "mcp") || strings.Contains(command, "server") ||
		slices.ContainsFunc(packages, func(name string) bool { return program(name) == command }))
}

// split stops at an unknown option, since the word after it could be its value,
// and so a secret, or the package.
func (r *Result) split(name string, args []string) (c call, ok bool) {
	l := launchers[name]
	verbs, ended := l.verbs, false
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		switch {
		case word == "--" && !ended && len(verbs) == 0:
			ended = true
		case strings.HasPrefix(word, "-") && !ended:
			if args, ok = r.option(name, word, args, &c); !ok {
				return c, false
			}
		case len(verbs) > 0:
			if word != verbs[0] {
				r.problem(NotUnderstood, "of "+name+", the gate understands only "+name+" "+strings.Join(l.verbs, " "))
				return c, false
			}
			verbs = verbs[1:]
		case c.command != "":
			if !ended && strings.Contains(word, "${") {
				r.problem(NotUnderstood, "a variable may give "+name+" an option")
			}
			c.args = append(c.args, word)
		case word == "":
			args = nil
		default:
			c.command, ended = word, ended || !l.greedy
		}
	}
	if c.command == "" {
		r.problem(NotUnderstood, name+" is given nothing to run")
	}
	return c, c.command != ""
}

// option reads one option, and returns the words after it.
func (r *Result) option(name, word string, rest []string, c *call) ([]string, bool) {
	l := launchers[name]
	option, value, inline := strings.Cut(word, "=")
	kind := l.options[option]
	if kind == unknown && strings.HasSuffix(option, ":registry") {
		option, kind = "--registry", registry
	}
	switch {
	case kind == unknown, kind == flag && inline && value != "true" && value != "false":
		if !strings.HasPrefix(option, "--") {
			option = option[:min(len(option), 2)] // the rest may be its value
		}
		r.problem(NotUnderstood, "the gate does not know "+name+"'s option "+shown(option, "before the package"))
		return rest, inline
	case kind == flag:
		return rest, true
	case !inline && len(rest) > 0:
		value, rest = rest[0], rest[1:]
	}
	switch {
	case kind == from:
		c.from = append(c.from, value)
	case kind == with:
		r.with(l, value)
	case kind == registry:
		r.problem(OtherRegistry, option+" takes packages from a place that OSV does not cover")
	case kind == opaque, kind == setting && !plainValue.MatchString(value), kind == python && !pythonVersion.MatchString(value):
		r.problem(NotUnderstood, option+" can change what "+name+" runs")
	}
	return rest, true
}

// with reads one requirement, or several with commas between them.
func (r *Result) with(l launcher, value string) {
	if t, err := l.parse(value); err == nil {
		r.add(t, nil)
		return
	}
	if strings.ContainsAny(value, ":/") { // a URL: its pieces are not packages
		r.add(l.parse(value))
		return
	}
	for spec := range strings.SplitSeq(value, ",") {
		r.add(l.parse(spec))
	}
}

// nested looks among a server's arguments for another launch command, which any
// proxy or wrapper could be about to run.
func (r *Result) nested(args []string, runs string, depth int) {
	if _, ok := launchers[runs]; ok {
		r.command(append([]string{runs}, args...), depth)
		return
	}
	for i, arg := range args {
		if option, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(option, "-") {
			arg = value
		}
		first, _, isLine := strings.Cut(arg, " ")
		l, ok := launchers[program(first)]
		// "npm" or "uv" alone is as likely a directory or a setting.
		if !ok || len(l.verbs) > 0 && !isLine && !slices.Contains(args[i:], l.verbs[0]) {
			continue
		}
		r.problem(NotUnderstood, "the server's arguments hold another launch command")
		if isLine {
			r.shellLine(arg, depth)
		} else {
			r.command(append([]string{arg}, args[i+1:]...), depth)
		}
		return
	}
}

// bridge reads mcp-remote's arguments: the URL comes first, headers aside.
func (r *Result) bridge(args []string) {
	var rest []string
	for i := 0; i < len(args); i++ {
		if args[i] == "--header" && i+1 < len(args) && !splits(args[i+1]) {
			i++
		} else {
			rest = append(rest, args[i])
		}
	}
	if len(rest) == 0 || !target.HasScheme(rest[0]) {
		r.problem(NotUnderstood, "the first argument of "+bridge+" is not a URL")
	}
	r.urls(rest)
}

func (r *Result) urls(args []string) {
	for _, arg := range args {
		if target.HasScheme(arg) {
			r.add(target.ParseURL(arg))
		}
	}
}
