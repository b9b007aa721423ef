# ONNX Runtime's headers, which the plugin needs. Its wheels lack them, and conda-forge has them.

ONNXRUNTIME_PACKAGE='onnxruntime-cpp ==1.24.2 *cpu'
ONNXRUNTIME_HEADERS=(onnxruntime_c_api.h onnxruntime_ep_c_api.h)
# Of those files, one after the other.
ONNXRUNTIME_SHA256=25d7d8c5afd40c5f8f32239f6ab101544836938923398b523730259a38582c1e

# source/adapters/onnxruntime/CMakeLists.txt looks here.
onnxruntime_headers_directory() {
  printf '%s/onnxruntime-headers' "$(cache_directory)"
}

# A network that drops packets must not hold up the demo for long.
patiently() {
  if command -v timeout >/dev/null; then
    timeout --foreground 120 "$@"
  else
    "$@"
  fi
}

# unpack_with_conda FOLDER: puts the package into FOLDER/prefix, by the user's own client.
unpack_with_conda() {
  local client
  client=$(command -v micromamba || command -v mamba || command -v conda) &&
    patiently "$client" create --yes --quiet --no-deps --prefix "$1/prefix" \
      --override-channels --channel conda-forge "$ONNXRUNTIME_PACKAGE"
}

# unpack_with_python FOLDER: likewise, by conda's library for Python. During a build, pip sets a
# PYTHONPATH that hides every environment's packages.
unpack_with_python() (
  unset PYTHONPATH
  rm -rf "$1/prefix" && python3 -m venv "$1/environment" &&
    patiently "$1/environment/bin/python" -m pip install --quiet --no-compile --retries 1 \
      --disable-pip-version-check --only-binary :all: 'py-rattler>=0.20' &&
    patiently "$1/environment/bin/python" tools/scripts/unpack_conda_package.py \
      "$ONNXRUNTIME_PACKAGE" "$1"
)

# keep_onnxruntime_headers FOLDER: the cache gets both files, checked, or nothing.
keep_onnxruntime_headers() (
  cd "$1/prefix/include/onnxruntime/core/session" || exit
  if [[ $(cat "${ONNXRUNTIME_HEADERS[@]}" | sha256sum) != "$ONNXRUNTIME_SHA256 "* ]]; then
    echo "the headers have another checksum than expected"
    exit 1
  fi
  mkdir "$1/headers" && cp "${ONNXRUNTIME_HEADERS[@]}" "$1/headers" &&
    rm -rf "$(onnxruntime_headers_directory)" && mv "$1/headers" "$(onnxruntime_headers_directory)"
)

has_onnxruntime_headers() {
  [[ -f $(onnxruntime_headers_directory)/${ONNXRUNTIME_HEADERS[1]} ]]
}

# Tries to get the headers, and says so if it can't. It never fails: the plugin is optional.
want_onnxruntime_headers() {
  local work
  has_onnxruntime_headers && return
  say "Fetch ONNX Runtime's headers from conda-forge into $(onnxruntime_headers_directory)"
  if mkdir -p "$(cache_directory)" && work=$(mktemp -d "$(cache_directory)/fetch.XXXXXX"); then
    { { unpack_with_conda "$work" || unpack_with_python "$work"; } &&
      keep_onnxruntime_headers "$work"; } >"$work/log" 2>&1 || tail -n 3 "$work/log" >&2
    rm -rf "$work"
  fi
  has_onnxruntime_headers ||
    say "No headers, so no ONNX Runtime plugin; docs/onnxruntime.md has other ways to get them"
}
