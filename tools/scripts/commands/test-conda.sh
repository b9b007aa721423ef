# Build against conda-forge's oneTBB, FlatBuffers, Highway and CLI11, and run the tests
#
# Needs micromamba, mamba or conda. The packages go into the cache folder `conda-forge`; remove
# that to get their current versions again.

expect_no_arguments "$@"
need_test_packages
need_environment test
CONDA_PREFIX=$(cache_directory)/conda-forge
if [[ ! -x $CONDA_PREFIX/bin/flatc ]]; then
  installer=$(conda_installer) ||
    fail "test-conda needs micromamba, mamba or conda, and Debian packages none of them"
  step "Install conda-forge's packages" create_conda_environment "$installer" "$CONDA_PREFIX" \
    tbb-devel flatbuffers libhwy cli11
fi
export CONDA_PREFIX
configure conda-forge
for package in TBB flatbuffers hwy; do
  grep "^${package}_DIR:" build/conda-forge/CMakeCache.txt | grep -F "$CONDA_PREFIX" ||
    fail "the build found another $package than conda-forge's"
done
build conda-forge
loaded=$(ldd build/conda-forge/bin/winnow)
for name in libtbb libhwy; do
  [[ $loaded == *"$CONDA_PREFIX/lib/$name."* ]] || fail "the program loads another $name than conda-forge's"
done
try_step "C and C++ tests" run_ctest conda-forge
try_step "Command-line tests" run_pytest test conda-forge test/cli
stop_if_steps_failed
