# Check that the ABI, the schema and old graph files have changed by addition only
#
# Usage: tools/dev abi [--renew]
#
#   --renew    first rewrite the baselines in test/abi from today's build, as for a release

renew=false
if [[ ${1:-} == --renew ]]; then
  renew=true
  shift
fi
expect_no_arguments "$@"
need_build_packages abigail-tools
need_environment test
configure release
build release source/all tools/cli/all
if $renew; then
  WINNOW_CLI=build/release/bin/winnow step "Renew the baselines" in_environment test test/abi/renew.py
fi
step "ABI tests" run_pytest test release test/abi
