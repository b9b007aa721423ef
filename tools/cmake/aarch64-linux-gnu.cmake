# A toolchain file for 64-bit Arm Linux, with Debian's cross compiler and its NAME:arm64 packages.
# Tests run under qemu, whose CPU the environment variable QEMU_CPU chooses.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
