# Check that results agree with those of PyTorch, NumPy and transformers
#
# The first run installs PyTorch, which takes several gigabytes, into the environment `peers`.

expect_no_arguments "$@"
need_test_packages
need_environment peers
configure_everything peers
build release tools/python/all
step "Agreement tests" run_pytest peers release test/agreement
