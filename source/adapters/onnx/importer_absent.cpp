// Stands in for the importer in a build without ONNX's protobuf classes.
#include "importer.hpp"

namespace winnow::from_onnx {

Import import_model(const Context& /*context*/, std::span<const std::byte> /*bytes*/,
                    const ImportOptions& /*options*/) {
  throw Error(WINNOW_UNSUPPORTED,
              "this build of Winnow has no ONNX import; install ONNX's and protobuf's development "
              "files (Debian: libonnx-dev, libprotobuf-dev), then build or install Winnow again");
}

}  // namespace winnow::from_onnx
