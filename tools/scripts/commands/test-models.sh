# Cut the models of export-models, and check each head and tail against the whole

expect_no_arguments "$@"
need_test_packages
step "Export the models" tools/dev export-models
configure_everything exporters
build release winnow_cli tools/python/all
step "Tests of real models" run_pytest exporters release test/onnx/test_real_models.py
