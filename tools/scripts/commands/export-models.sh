# Export real architectures to ONNX, on calibrated random weights
#
# Usage: tools/dev export-models [NAME...]
#
# Writes NAME.onnx, and its input as NAME.npz, into ${XDG_CACHE_HOME:-~/.cache}/winnow/models. A
# model that is there is skipped; delete it to export it again. The first run installs PyTorch and
# Ultralytics into the environment `exporters`. No weights are downloaded.

need_environment exporters
OMP_NUM_THREADS=1 PYTHONPATH=tools/bench in_environment exporters -m winnow_bench.real_models "$@"
