# Make the demo's samples again from their models
#
# Installs PyTorch and timm, downloads the models, and rewrites tools/demo/samples.

expect_no_arguments "$@"
need_environment peers samples
for script in tools/demo/make_*_sample.py; do
  step "$script" in_environment peers "$script"
done
