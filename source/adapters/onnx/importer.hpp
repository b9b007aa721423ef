// Imports an ONNX model, or cuts its tail off. The file need not be trusted. Failures are thrown
// as winnow::Error, with WINNOW_UNSUPPORTED if this build has no ONNX import.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "winnow/winnow.hpp"

namespace winnow::from_onnx {

// Protobuf's limit.
inline constexpr std::size_t kModelSizeLimit = (std::size_t{1} << 31) - 1;

struct ImportOptions {
  // Where the model lies. External data is read from inside this folder, or from the blobs of the
  // model hub's cache that it is a part of, and nowhere else.
  std::filesystem::path folder;
  // The tensors at which the tail starts; none for the whole model. A comma separates names too,
  // except in the name of a tensor.
  std::vector<std::string> from;
  // In place of `from`: take the longest tail that Winnow can run and that has no learned layer.
  bool longest_tail = false;
  // If not empty, make a head too, whose external data will lie in a file of this name.
  std::string head_data_name;
};

// The part of a model before its tail.
struct Head {
  std::string model;  // an ONNX file
  std::string data;   // its external data; empty if it has none
  // Its outputs whose type or rank neither the model nor inference tells.
  std::vector<std::string> undeclared;
};

struct Import {
  Graph tail;
  std::size_t tail_node_count = 0;
  std::size_t head_node_count = 0;
  // The tail's first inputs are the head's first outputs. The model's own inputs follow them.
  std::size_t cut_count = 0;
  // The model's outputs that the head gives, and the tail does not.
  std::vector<std::string> outputs_left;
  // A line for each kind of selection operator that stays in the head, with the reason.
  std::vector<std::string> selections_left;
  Head head;
  // The files of external data that the model names, so that a caller can avoid replacing one.
  std::vector<std::filesystem::path> data_files;
};

Import import_model(const Context& context, std::span<const std::byte> bytes,
                    const ImportOptions& options);

}  // namespace winnow::from_onnx
