# CMake builds. Commands share build/release, and an option that one turns on stays on, so going
# from one command to another rebuilds nothing.

# configure PRESET [OPTION...]
configure() {
  local preset=$1 user_options
  shift
  read -r -a user_options <<<"${WINNOW_CMAKE_OPTIONS:-}"
  if command -v ccache >/dev/null; then
    export CMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER-ccache}
    export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache}
  fi
  step "Configure build/$preset" \
    cmake --preset "$preset" --log-level=WARNING "$@" ${user_options[@]+"${user_options[@]}"}
}

# configure_everything ENVIRONMENT [OPTION...]: build/release with the tests and the Python package.
configure_everything() {
  local environment=$1
  shift
  want_onnxruntime_headers
  configure release -DWINNOW_BUILD_TESTS=ON -DWINNOW_BUILD_PYTHON=ON \
    -DPython_EXECUTABLE="$(base_interpreter "$environment")" "$@"
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  step "Build build/$preset" cmake --build --preset "$preset" --target "${@:-all}"
}
