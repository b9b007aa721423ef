# Print the size of the mobile build's arm64 code, and fail if it is over its budget
#
# Links the static library into a shared object that keeps the whole C API, and strips it. The
# figure is that file's size: Highway and FlatBuffers are in it, the system's C++ runtime is not.

# measure TITLE OPERATORS BUDGET_IN_KB
measure() {
  local folder=build/mobile-arm64 bytes
  configure mobile-arm64 -DWINNOW_OPERATORS="$2" >&2
  build mobile-arm64 winnow_static >&2
  # Android's pages are 16 KB at most.
  aarch64-linux-gnu-g++ -shared -s -o $folder/measured.so $folder/lib/libwinnow.a \
    -Wl,--undefined=winnow_get_api,--gc-sections,--no-undefined,-z,max-page-size=16384
  bytes=$(stat --format=%s $folder/measured.so)
  printf '%-16s%5d KB, of at most %d\n' "$1" $(((bytes + 999) / 1000)) "$3"
  ((bytes <= $3 * 1000))
}

expect_no_arguments "$@"
need_arm64_packages
try_step "The core six" measure "The core six" "ArgMax;ArgMin;TopK;Mode;OneHot;UnravelIndex" 400
try_step "All operators" measure "All operators" all 1500
stop_if_steps_failed
