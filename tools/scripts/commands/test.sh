# Run the tests of the library, the programs, the docs' examples and the Python package
#
# Needs NumPy and pytest, but no PyTorch. For a part of the tests, run this once and then use
# `ctest --preset release -R PATTERN`.

expect_no_arguments "$@"
need_test_packages
need_environment test
configure_everything test
build release
try_step "C and C++ tests" run_ctest release
try_step "Command-line tests" run_pytest test release test/cli
try_step "Python tests" run_pytest test release test/python
try_step "Benchmark tests" run_pytest test release test/bench
try_step "Script tests" run_pytest test release test/scripts
stop_if_steps_failed
