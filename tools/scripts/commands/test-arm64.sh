# Cross-build for 64-bit Arm, and run the tests under qemu as NEON, as SVE and as the mobile build
#
# Emulation is slow, so WINNOW_TEST_SCALE is 0.1 unless it is set: every test runs, with a tenth
# of its random cases. The mobile build runs on a stack of 128 KB.

# test_on CPU PRESET VECTOR_TARGET
test_on() {
  local report
  export QEMU_CPU=$1
  report=$(qemu-aarch64 "build/$2/bin/winnow_tests" --test-case='*reach vector code*')
  [[ $report == *"under test: $3"* ]] || fail "qemu's $1 does not choose $3: $report"
  run_ctest "$2"
}

test_command_line() {
  local wrapper=$PWD/build/arm64/emulated
  mkdir -p "$wrapper/bin"
  printf '#!/bin/bash\nexec qemu-aarch64 -cpu cortex-a76 %q "$@"\n' "$PWD/build/arm64/bin/winnow" \
    >"$wrapper/bin/winnow"
  chmod +x "$wrapper/bin/winnow"
  WINNOW_INSTRUMENTED=1 CC=aarch64-linux-gnu-gcc run_pytest test arm64/emulated test/cli
}

test_mobile_example() {
  local folder
  folder=$(mktemp -d)
  cmake --install build/mobile-arm64 --prefix "$folder/prefix" >/dev/null
  cp -r docs/examples/mobile "$folder/app"
  cmake -GNinja -S "$folder/app" -B "$folder/build" -DCMAKE_PREFIX_PATH="$folder/prefix" \
    --toolchain "$PWD/tools/cmake/aarch64-linux-gnu.cmake" \
    -DWINNOW_CLI="$PWD/build/release/bin/winnow" >/dev/null
  cmake --build "$folder/build"
  qemu-aarch64 -cpu cortex-a53 "$folder/build/app" | diff - docs/examples/mobile/output.txt
  rm -r "$folder"
}

expect_no_arguments "$@"
need_arm64_packages libtbb-dev:arm64 libzip-dev:arm64 qemu-user doctest-dev
need_environment test
export WINNOW_TEST_SCALE=${WINNOW_TEST_SCALE:-0.1}

configure arm64
build arm64
try_step "Tests as NEON" test_on cortex-a76 arm64 NEON
try_step "Tests as SVE" test_on max arm64 SVE
try_step "Command-line tests" test_command_line

configure mobile-arm64 -DWINNOW_OPERATORS=all -DWINNOW_BUILD_TESTS=ON
build mobile-arm64
QEMU_STACK_SIZE=128K try_step "Tests of the mobile build" test_on cortex-a53 mobile-arm64 NEON
configure release
build release tools/cli/all
try_step "The mobile example" test_mobile_example
stop_if_steps_failed
