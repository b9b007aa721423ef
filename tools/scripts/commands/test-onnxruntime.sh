# Test the ONNX Runtime plugin in the stock Python package
#
# Usage: tools/dev test-onnxruntime [--oldest]
#
#   --oldest    in ONNX Runtime 1.24, the first that can load the plugin, not in the current one
#
# The first run installs ONNX, ONNX Runtime and PyTorch into the environment `peers`. With --oldest
# there is an environment without PyTorch, so the tails that it exports are left out.
# Without the host's headers the tests are skipped, or fail if CI is `true`.

environment=peers
list=onnx
selection=()
if [[ ${1:-} == --oldest ]]; then
  environment=onnxruntime-oldest
  list=$environment
  selection=(-k 'not test_tail_gives_the_same_bits')
  shift
fi
expect_no_arguments "$@"
need_test_packages
need_environment "$environment" "$list"
configure_everything "$environment"
build release tools/python/all
WINNOW_ONNXRUNTIME_HEADERS=$(onnxruntime_headers_directory) \
  step "ONNX Runtime plugin tests" run_pytest "$environment" release test/onnxruntime \
  ${selection[@]+"${selection[@]}"}
