#!/bin/sh
# Usage: scripts/ocb.sh MANIFEST NAME
# Builds bin/NAME with the pinned ocb, from a manifest whose output_path is
# ./build/NAME. ocb is silent while it compiles, so this shows that it is alive.
set -eu
cd "$(dirname "$0")/.."
manifest=$1 name=$2
log=build/$name.log
mkdir -p bin build

echo "Building $name with ocb. The first build takes about 9 CPU-minutes."
go tool -modfile=internal/tools/go.mod builder --config "$manifest" >"$log" 2>&1 &
builder=$!
trap 'kill "$builder" 2>/dev/null; exit 130' INT TERM
seconds=0
while kill -0 "$builder" 2>/dev/null; do
	sleep 1
	seconds=$((seconds + 1))
	[ $((seconds % 20)) -ne 0 ] || echo "  ${seconds}s: $(tail -n 1 "$log" | awk -F '\t' '{print (NF > 3 ? $4 : $0)}')"
done
wait "$builder" || { cat "$log" >&2; exit 1; }
# A rename, unlike a copy, works while the old binary is running.
cp "build/$name/$name" "bin/$name.new"
mv "bin/$name.new" "bin/$name"
