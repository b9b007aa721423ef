# Build with Clang, and run the native and command-line tests

expect_no_arguments "$@"
need_test_packages clang
need_environment test
configure clang -DWINNOW_WARNINGS_AS_ERRORS=ON
build clang
try_step "C and C++ tests" run_ctest clang
try_step "Command-line tests" run_pytest test clang test/cli
stop_if_steps_failed
