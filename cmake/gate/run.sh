#!/bin/sh
# Runs or accepts one baseline check.
# Usage: run.sh test|accept OUTPUT BASELINE PLANNER...
# The planner writes OUTPUT.sh. That sets $builds to the number of ways in which the code is compiled, and for each
# defines build_N, which runs lastbit with its arguments added, and $source_N, a source that is compiled that way.
mode=$1 output=$2 baseline=$3
shift 3
"$@" || exit 2
builds=0
# shellcheck source=/dev/null
. "$output.sh"

announce() {
  if [ "$builds" -gt 1 ]; then eval "echo \"With the flags of \$source_$1:\""; fi
}

if [ "$mode" = test ]; then
  for build in $(seq "$builds"); do
    announce "$build"
    "build_$build" --baseline "$baseline" --html "$output.html" --junit "$output.xml" || exit
  done
  exit
fi

# Status 1 is a finding, which the baseline then accepts. After any other but 0, the old one stays.
announce 1
rm -f "$output.json"
build_1 --json "$output.json" || [ $? = 1 ] || exit
for build in $(seq 2 "$builds"); do
  announce "$build"
  if ! "build_$build" --baseline "$output.json"; then
    echo "The target's sources are compiled with flags that give different results, so one baseline cannot hold" \
      "them. Give them the same flags, or add a check for each with SOURCE <file>." >&2
    exit 1
  fi
done
mkdir -p "$(dirname "$baseline")" && cp "$output.json" "$baseline.new" && mv "$baseline.new" "$baseline"
