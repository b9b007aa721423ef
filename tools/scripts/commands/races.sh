# Run the tests of threads under ThreadSanitizer
#
# The work goes through a host's parallel-for, since oneTBB's library is not instrumented and would
# hide its synchronisation. The kernels are built for this CPU alone.

run_tests() {
  # With many bits of address randomisation, ThreadSanitizer's shadow memory doesn't fit.
  TSAN_OPTIONS=halt_on_error=1 setarch --addr-no-randomize build/races/bin/winnow_tests "$@"
}

expect_no_arguments "$@"
need_test_packages
configure races
build races winnow_tests
try_step "Sessions at once" run_tests --test-suite=parallel,safety --test-case-exclude='*million*,*allocation*,*pages*,*spoilt*'
try_step "Work that threads share" run_tests --test-suite-exclude=parallel,safety --test-case='*thread*'
stop_if_steps_failed
