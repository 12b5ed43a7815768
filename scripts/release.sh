#!/bin/sh
# Usage: scripts/release.sh [FOLDER]
# Packs the programs that `make build` put in bin/, with deploy/ and the manual,
# into an archive in FOLDER (dist/ by default), and writes SHA256SUMS beside it.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:-$root/dist}"
out=$(cd "${1:-$root/dist}" && pwd)
cd "$root"

programs="bin/otelcol-mcpsafety bin/mcpsafety bin/summarizer"
for program in $programs; do
	[ -x "$program" ] || { echo "$program is missing: run make build" >&2; exit 1; }
done

built_with() { go version -m bin/otelcol-mcpsafety | sed -n "s/^.build.$1=//p"; }
version=$(sed -n 's/^  version: //p' builder-config.yaml)
name=mcpsafety_${version}_$(built_with GOOS)_$(built_with GOARCH)

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
trap 'exit 130' INT TERM
mkdir -p "$stage/$name/bin" "$stage/$name/licenses/go"
# shellcheck disable=SC2086 # a list of words
cp $programs "$stage/$name/bin/"
cp -R README.md LICENSE documentation.md deploy docs "$stage/$name/"

# The programs contain other modules, whose licences must travel with them.
copy_licenses() {
	mkdir -p "$2"
	find "$1" -maxdepth 1 -type f \( -iname 'licen[sc]e*' -o -iname 'notice*' -o -iname 'copying*' \) \
		-exec sh -c 'cat "$1" >"$2/${1##*/}"' sh {} "$2" \;
}
modules='{{with .Module}}{{.Path}} {{.Dir}}{{end}}'
go list -deps -f "$modules" ./cmd/mcpsafety ./examples/summarizer >"$stage/modules"
go list -C build/otelcol-mcpsafety -deps -f "$modules" . >>"$stage/modules"
sort -u "$stage/modules" | while read -r module dir; do
	case $dir in
	"" | "$root" | "$root"/*) ;;
	*) copy_licenses "$dir" "$stage/$name/licenses/$module" ;;
	esac
done
copy_licenses "$(go env GOROOT)" "$stage/$name/licenses/go"

tar -C "$stage" -czf "$out/$name.tar.gz" "$name"
cd "$out"
if command -v sha256sum >/dev/null; then
	sha256sum mcpsafety_*.tar.gz >SHA256SUMS
else
	shasum -a 256 mcpsafety_*.tar.gz >SHA256SUMS
fi
echo "$out/$name.tar.gz"
