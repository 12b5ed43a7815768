package launch

import (
	"strings"

	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/target"
)

// option is what a launcher's option does to what is run.
type option int

const (
	unknown  option = iota
	flag            // takes no value and changes nothing
	setting         // takes a plain value and changes nothing
	python          // names an interpreter, by version or by path
	from            // names the package that holds the command
	with            // names more packages
	registry        // changes where packages come from
	opaque          // takes a value whose effect we cannot see
)

// launcher is a program that fetches a package and runs it.
type launcher struct {
	parse func(string) (target.Target, error)
	// verbs are the subcommands that do so, if it has any.
	verbs   []string
	options map[string]option
	// greedy: it takes its options even after the package, up to "--".
	greedy bool
}

func options(byKind map[option]string) map[string]option {
	all := map[string]option{}
	for kind, names := range byKind {
		for name := range strings.FieldsSeq(names) {
			all[name] = kind
		}
	}
	return all
}

var (
	nodeOptions = options(map[option]string{
		flag: `-y --y --yes --no -q --quiet -s --silent --verbose --no-install --prefer-offline --prefer-online --offline
			--ignore-existing --ignore-scripts --no-fund --no-audit --no-update-notifier --bun`,
		setting:  "--loglevel --reporter",
		from:     "-p --package",
		registry: "--registry",
		opaque:   "--userconfig --globalconfig --prefix --cache --node-options --script-shell --tag",
	})
	// In npm itself, -p is --parseable.
	npmOptions = options(map[option]string{
		flag:     "-y --yes --no -q --quiet -s --silent --prefer-offline --prefer-online --offline --ignore-scripts",
		setting:  "--loglevel",
		from:     "--package",
		registry: "--registry",
	})
	uvOptions = options(map[option]string{
		flag: `-q -qq --quiet -v -vv --verbose -n --no-cache --isolated --refresh --reinstall -U --upgrade --offline --native-tls
			--no-progress --no-config --no-env-file --no-build --managed-python --no-managed-python --compile-bytecode`,
		setting:  "--color --link-mode --prerelease --refresh-package --reinstall-package -P --upgrade-package --python-preference",
		python:   "-p --python",
		from:     "--from",
		with:     "-w --with",
		registry: "-i --index --index-url --default-index --extra-index-url -f --find-links",
		opaque: `--with-requirements --with-editable -c --constraints --overrides --env-file --config-file --directory --project
			--cache-dir --index-strategy --allow-insecure-host`,
	})
	pipxOptions = options(map[option]string{
		flag:     "-q --quiet -v --verbose --no-cache",
		python:   "--python",
		from:     "--spec",
		with:     "--with",
		registry: "-i --index-url",
		opaque:   "--pip-args",
	})

	launchers = map[string]launcher{
		"npx":  {parse: target.ParseNPM, options: nodeOptions},
		"pnpx": {parse: target.ParseNPM, options: nodeOptions},
		"bunx": {parse: target.ParseNPM, options: nodeOptions},
		"pnpm": {parse: target.ParseNPM, options: nodeOptions, verbs: []string{"dlx"}},
		"yarn": {parse: target.ParseNPM, options: nodeOptions, verbs: []string{"dlx"}},
		"bun":  {parse: target.ParseNPM, options: nodeOptions, verbs: []string{"x"}},
		"npm":  {parse: target.ParseNPM, options: npmOptions, verbs: []string{"exec"}, greedy: true},
		"uvx":  {parse: target.ParsePyPI, options: uvOptions},
		"uv":   {parse: target.ParsePyPI, options: uvOptions, verbs: []string{"tool", "run"}},
		"pipx": {parse: target.ParsePyPI, options: pipxOptions, verbs: []string{"run"}},
	}
)

// bridge is the package that connects a stdio client to the URL it is given.
const bridge = "mcp-remote"

// runners are packages and programs whose job is to run what their arguments name, so that
// checking them says nothing about the server. The last three are words that
// npm may take for the value of the option before them.
var runners = strings.Fields(`
	node bun deno tsx ts-node vite-node jiti esno zx shx nodemon pm2 concurrently npm-run-all npm npx pnpm yarn corepack
	cross-env dotenv dotenv-cli @dotenvx/dotenvx env-cmd envmcp
	sh bash zsh dash fish cmd pwsh powershell env sudo xargs find awk perl ruby php java go docker ssh git curl wget
	python python3 pypy ipython pip pipx uv poetry pdm hatch pipenv uvicorn
	mcp fastmcp mcpo mcpm mcp-proxy supergateway mcp-hub @smithery/cli smithery @michaellatman/mcp-get
	@modelcontextprotocol/inspector
	true false null`)
