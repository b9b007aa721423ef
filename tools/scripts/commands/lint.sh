# Check formatting, lint, types and compiler warnings
#
# Runs clang-format, clang-tidy, ruff and shellcheck on all code, and mypy --strict on the Python
# outside test/. Warnings become errors in build/release, and stay so: that costs one rebuild, where
# a build of its own would cost one after every change.
#
# Also checks that the includes of source/ run one way, and that its folders stay small.

check_c_format() {
  list_c_and_cpp_files | xargs -0 clang-format-14 --dry-run --Werror
}

check_shell() {
  list_shell_files | xargs -0 shellcheck
}

check_python_types() {
  local file sources=()
  while IFS= read -r -d '' file; do
    [[ $file == test/* ]] || sources+=("$file")
  done < <(list_files '*.py' '*.pyi')
  in_environment lint -m mypy --strict "${sources[@]}"
}

# list_sources true|false: those that build/release compiles, or the others.
list_sources() {
  local file is_built
  while IFS= read -r -d '' file; do
    is_built=false
    grep -qF "/$file\"" build/release/compile_commands.json && is_built=true
    if [[ $is_built == "$1" ]]; then printf '%s\0' "$file"; fi
  done < <(list_files '*.c' '*.cpp')
}

# Hosts, plugins and stand-ins, which need no options. The ONNX Runtime plugin needs its headers,
# and its test host a snippet from the docs too.
check_other_sources_with_clang_tidy() {
  local file standard
  while IFS= read -r -d '' file; do
    if [[ $file == */onnxruntime/* ]]; then
      say "clang-tidy skips $file, for want of the files that it includes"
      continue
    fi
    standard=c++20
    [[ $file == *.cpp ]] || standard=gnu11
    clang-tidy-14 --quiet "$file" -- -std=$standard -Iinclude -Isource -Ibuild/release/schema \
      -fno-caret-diagnostics
  done < <(list_sources false)
}

# Highway would include each kernel once for every instruction set, and one of those is enough here.
# Without carets, Clang doesn't print a count of the warnings that it hid in system headers.
# Nor can it read GCC's precompiled headers.
check_with_clang_tidy() {
  mkdir -p build/tidy
  sed -E 's/ -include [^ ]*cmake_pch\.hxx//' build/release/compile_commands.json \
    >build/tidy/compile_commands.json
  list_sources true | xargs -0 -n 1 -P "$(core_count)" clang-tidy-14 --quiet -p build/tidy \
    --extra-arg=-DHWY_COMPILE_ONLY_STATIC --extra-arg=-fno-caret-diagnostics \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-ignored-optimization-argument
}

expect_no_arguments "$@"
need_test_packages clang-format-14 clang-tidy-14 shellcheck
need_environment lint
configure_everything lint -DWINNOW_WARNINGS_AS_ERRORS=ON
try_step "clang-format" check_c_format
try_step "shellcheck" check_shell
try_step "Layers" in_environment lint tools/scripts/check_layers.py source
try_step "ruff format" in_environment lint -m ruff format --check .
try_step "ruff check" in_environment lint -m ruff check .
try_step "mypy" check_python_types
try_step "Compiler warnings" cmake --build --preset release
try_step "clang-tidy" check_with_clang_tidy
try_step "clang-tidy, outside the build" check_other_sources_with_clang_tidy
stop_if_steps_failed
