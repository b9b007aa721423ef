# Write the docs' tables of operators from the registry
#
# A table follows a comment that names its operators. `tools/dev test` fails while one is stale.

expect_no_arguments "$@"
need_build_packages
need_environment test
configure release
build release tools/cli/all
step "Write the tables" in_environment test tools/scripts/operator_tables.py \
  build/release/bin/winnow docs
