#!/usr/bin/env bash
# Usage: consume.sh FOLDER [CMAKE ARGUMENT...]
# Builds a copy of the consumer in FOLDER. Its check must fail with no baseline, pass once that is accepted,
# and fail when the function changes.
set -euo pipefail
cp -r "$(dirname "$0")/consumer" "$1"
cd "$1"
cmake -S . -B build -G Ninja "${@:2}"
cmake --build build
fails_with() { if ctest --test-dir build --output-on-failure >log; then return 1; else grep -F "$1" log; fi; }
fails_with "cannot read"
cmake --build build --target widen-accept
ctest --test-dir build --output-on-failure | grep -F "0 tests failed out of 2"
# A run that is `unavailable`, here for want of a scratch folder, must not replace the baseline.
cp "widen lock.json" accepted
if TMPDIR=/nowhere cmake --build build --target widen-accept; then exit 1; fi
cmp "widen lock.json" accepted
sed -i 's/<< 16U/<< 16U | (x == 7)/' widen.h
fails_with "Differs from the baseline"
grep -q "<failure" build/widen.xml
grep -q "1 change from the baseline" build/widen.html
