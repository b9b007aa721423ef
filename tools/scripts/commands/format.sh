# Format all C, C++ and Python files in place

expect_no_arguments "$@"
need_packages clang-format-14
need_environment lint
list_c_and_cpp_files | xargs -0 clang-format-14 -i
in_environment lint -m ruff check --quiet --select I --fix-only .
in_environment lint -m ruff format .
