# Python and conda environments. They live outside the checkout, so that every clone shares them.

cache_directory() {
  printf '%s/winnow' "${XDG_CACHE_HOME:-$HOME/.cache}"
}

# in_environment NAME ARGUMENT...: runs that environment's Python.
in_environment() {
  local name=$1
  shift
  "$(cache_directory)/$name/bin/python" "$@"
}

# install_requirements NAME FILE. uv fetches and unpacks in parallel, which PyTorch's gigabytes need.
# It doesn't read pip's settings, so pip takes over where only those lead to a package index.
install_requirements() {
  local pip=(in_environment "$1" -m pip install --quiet --no-compile --disable-pip-version-check)
  "${pip[@]}" uv
  in_environment "$1" -m uv pip install --quiet --requirement "$2" || {
    say "uv failed; trying pip"
    "${pip[@]}" --requirement "$2"
  }
}

# need_environment NAME [LIST]: makes the environment NAME hold requirements/LIST.txt, by default
# the list of its own name. A copy of the list, made last, marks a finished installation.
need_environment() {
  local name=$1 list=${2:-$1} directory
  local requirements=tools/scripts/requirements/$list.txt
  directory=$(cache_directory)/$name
  if ! in_environment "$name" -c 'import pip' 2>/dev/null; then
    need_packages python3-venv
    step "Create the Python environment $directory" python3 -m venv --clear "$directory"
  fi
  if ! cmp -s "$requirements" "$directory/installed-$list.txt"; then
    step "Install what is missing of $requirements" install_requirements "$name" "$requirements"
    cp "$requirements" "$directory/installed-$list.txt"
  fi
}

# The interpreter that an environment was made from. Builds use it, so they outlive the environment.
base_interpreter() {
  readlink -f "$(cache_directory)/$1/bin/python"
}

conda_installer() {
  command -v micromamba || command -v mamba || command -v conda
}

# create_conda_environment INSTALLER PREFIX PACKAGE...
create_conda_environment() {
  "$1" create --yes --quiet --prefix "$2" --override-channels --channel conda-forge "${@:3}"
}
