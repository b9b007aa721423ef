# The project's own files, found without git so that a source archive can be checked too.

# list_files PATTERN...: prints the files with such names, each followed by a null byte.
list_files() {
  local pattern names=(-false)
  for pattern in "$@"; do
    names+=(-o -name "$pattern")
  done
  find include source tools test docs -type f \( "${names[@]}" \) -print0
}

list_c_and_cpp_files() {
  list_files '*.c' '*.h' '*.cpp' '*.hpp'
}

list_shell_files() {
  printf '%s\0' tools/dev .ci/run
  list_files '*.sh'
}
