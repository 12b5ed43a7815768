#!/bin/sh
# Usage: scripts/fuzz.sh DURATION
# Runs every fuzz target for that long, one after the other, since go test takes only one.
set -eu
cd "$(dirname "$0")/.."
go list -f '{{.Dir}}' ./... | while read -r dir; do
	find "$dir" -maxdepth 1 -name '*_test.go' -exec sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p' {} + | while read -r target; do
		echo "$target in .${dir#"$PWD"}"
		go test -C "$dir" -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 2s
	done
done
