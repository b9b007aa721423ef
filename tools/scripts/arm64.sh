# Cross builds for 64-bit Arm.

# need_arm64_packages [NAME...]: the cross compiler, the library's dependencies and any others given.
need_arm64_packages() {
  if command -v dpkg >/dev/null && [[ $(dpkg --print-architecture) != arm64 ]] &&
    ! dpkg --print-foreign-architectures | grep -qx arm64; then
    step "Let apt install arm64 packages" as_root dpkg --add-architecture arm64
  fi
  need_build_packages g++-aarch64-linux-gnu libflatbuffers-dev:arm64 libhwy-dev:arm64 "$@"
}
