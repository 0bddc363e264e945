#!/usr/bin/env bash
# Usage: install_test.sh BUILD_FOLDER installed|packaged|fetched
# Each way of getting lastbit gives a project outside the checkout the header and a working check.
set -euo pipefail
build=$1 here=$(cd "$(dirname "$0")" && pwd)
source=$(cd "$here/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

stands_alone() {
  if grep -rlF -e "$source/include" -e "$build/" "$1/share/cmake"; then return 1; fi
  # A helper is found where it was installed.
  if [[ -x $build/lastbit-llvm ]]; then
    "$1/bin/lastbit" inspect "$1/share/doc/lastbit/examples/drift/rotate.cpp" --target cpu | grep -F rotate.cpp:
  fi
}

case $2 in
  installed)
    cmake --install "$build" --prefix first
    mv first "moved prefix"
    stands_alone "$scratch/moved prefix"
    "$here/consume.sh" project "-DCMAKE_PREFIX_PATH=$scratch/moved prefix"
    ;;
  packaged)
    cpack --config "$build/CPackConfig.cmake" -B .
    mkdir tarball
    tar -xf lastbit-*.tar.gz -C tarball --strip-components=1
    dpkg-deb --extract lastbit_*.deb deb
    diff -r tarball deb/usr
    dpkg-deb --field lastbit_*.deb Depends | grep -v llvm | grep -F libmpfr6
    stands_alone "$scratch/deb/usr"
    "$here/consume.sh" project "-DCMAKE_PREFIX_PATH=$scratch/tarball"
    ;;
  fetched)
    mkdir origin
    cp -r "$source"/{CMakeLists.txt,cmake,include} origin
    git -C origin init --quiet --initial-branch=main
    git -C origin add .
    git -C origin -c user.name=test -c user.email=test@example.invalid commit --quiet --message=lastbit
    # scripts/test-fresh lets it build the program too, which takes minutes.
    "$here/consume.sh" project "-DLASTBIT_URL=file://$scratch/origin" "-DLASTBIT_EXECUTABLE=$build/lastbit"
    ;;
esac
