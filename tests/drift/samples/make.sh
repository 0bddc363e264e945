#!/usr/bin/env bash
# Usage: make.sh LASTBIT FOLDER
# Records the samples on a GPU. Those of a released version of the format are never replaced.
set -euo pipefail
lastbit=$(realpath "$1")
folder=$(realpath "$2")
root=$(realpath "$(dirname "$0")/../../..")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

build() { # Line tables hold absolute paths, so the source is given a plain one.
  { echo "#line 1 \"/project/$1\""; cat; } | nvcc -arch=native -lineinfo -x cu - -o "$2"
}
record() {
  [[ -e $folder/$1.rec.gz ]] && return
  "$lastbit" record --timeout 5 -o "$1.rec" -- "${@:2}" || true
  gzip -9n <"$1.rec" >"$folder/$1.rec.gz"
}

build cases.cu cases <"$root/tests/drift/programs/cases.cu"
build rotate.cu rotate <"$root/examples/drift/rotate.cu"
record rotate ./rotate
sed 's|// The logged term goes here.|*term = by.x * v.x;|' "$root/examples/drift/rotate.cu" | build rotate.cu rotate
record rotate-logged ./rotate
record steady ./cases steady
for change in again extra-idle extra-work other-input other-scalar other-shape crash hang; do
  record "steady-$change" ./cases steady "$change"
done
for run in 1 2; do
  record "scratch-$run" ./cases scratch
  record "atomic-$run" ./cases scratch atomic
  record "graph-$run" ./cases graph
  record "table-$run" ./cases table
  record "streams-$run" ./cases streams
done
record workers ./cases workers
record workers-reversed ./cases workers reversed

# Version 2 adds parts of a pool.
cp "$root/tests/drift/scored/common.cuh" .
build own_arena.cu own_arena <"$root/tests/drift/scored/own_arena.cu"
for run in 1 2; do record "arena-$run" ./own_arena; done

# And PyTorch's tensors, names and values. A recording holds the script's path, so give it a plain one.
[[ -e $folder/overflow.rec.gz ]] || install -D "$root/tests/drift/models/nans.py" /project/nans.py
record overflow python3 /project/nans.py overflow
