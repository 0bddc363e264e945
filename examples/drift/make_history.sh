#!/usr/bin/env bash
# Usage: make_history.sh rotate.cu|rotate.cpp FOLDER
# Makes a repository of 30 commits. The 15th does not build. The 19th only logs a term, and yet changes the
# result of rotate(), which no commit touches.
set -euo pipefail
source=${1:?name rotate.cu or rotate.cpp}
mkdir "${2:?name a new folder}"
cp "$(dirname "$0")/$source" "$2"
cd "$2"
git init --quiet

for number in $(seq 30); do
  message="Add note $number"
  case $number in
    1) message="Turn a vector" ;;
    15) message="Start on a scale factor" && echo "float scale(" >>"$source" ;;
    16) message="Finish the scale factor" && echo "    float x) { return 2 * x; }" >>"$source" ;;
    19) message="Log the first term" && sed -i 's|// The logged term goes here.|*term = by.x * v.x;|' "$source" ;;
    *) echo "// Note $number." >>"$source" ;;
  esac
  git add "$source"
  git -c user.name=lastbit -c user.email= -c commit.gpgsign=false commit --quiet --no-verify --message "$message"
done
