# System packages, by their Debian names.

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    sudo "$@"
  fi
}

# A package may be installed for a foreign architecture too, or for that alone. NAME:ARCH asks for
# that one.
is_installed() {
  local states pattern
  pattern="<(all|$(dpkg --print-architecture)) installed>"
  [[ $1 != *:* ]] || pattern="<${1#*:} installed>"
  states=$(dpkg-query --show --showformat='<${Architecture} ${db:Status-Status}>' "$1" 2>/dev/null)
  [[ $states =~ $pattern ]]
}

# need_packages NAME...: installs the missing ones. Without apt there is no telling which those are,
# so it names them all and lets the build find out.
need_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    say "This system has no apt. Make sure that it has its equivalents of: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    fail "packages are missing, and there is no sudo. As root, run: apt-get install ${missing[*]}"
  fi
  step "Install ${missing[*]}" install_packages "${missing[@]}"
}

install_packages() {
  # One unreachable source fails the update, though the others may have all that is needed.
  as_root apt-get update -qq || say "apt-get update failed; trying the package lists at hand"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
}

# need_build_packages [NAME...]: those of the library and the programs, and any others given.
need_build_packages() {
  need_packages g++ cmake ninja-build libtbb-dev libflatbuffers-dev flatbuffers-compiler \
    libhwy-dev libcli11-dev libonnx-dev libprotobuf-dev libzip-dev "$@"
}

need_test_packages() {
  need_build_packages doctest-dev python3-dev python3-venv "$@"
}
