# Sourced by the other scripts: installs what is missing from Debian's or Ubuntu's packages.

build_packages=(g++ cmake ninja-build pkg-config libmpfr-dev libfmt-dev libcli11-dev nlohmann-json3-dev
  libxxhash-dev)

# Everything goes to standard error, so that `scripts/run ... --json -` prints JSON alone.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; make sure that these are installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    "${missing[@]}" >&2 </dev/null
}

# Makes build/venv, with the packages of a requirements file.
install_python_packages() {
  install_packages python3 python3-venv
  [[ -x build/venv/bin/pip ]] || /usr/bin/python3 -m venv build/venv
  build/venv/bin/pip install --quiet --disable-pip-version-check --requirement "$1" >&2
}
