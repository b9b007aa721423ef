// The words that follow an operator or a graph on the command line: FILE, NAME=FILE and NAME=VALUE.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "commands.hpp"
#include "npy.hpp"
#include "winnow/winnow.hpp"

namespace winnow::cli {

// Owns the arrays that its inputs and attributes point into.
class Operands {
 public:
  Operands(const winnow_op_info& op, const Request& request);
  Operands(const winnow_graph_info& graph, const Request& request);
  Operands(const Operands&) = delete;

  const std::vector<Tensor>& inputs() const { return inputs_; }
  const std::vector<Attribute>& attributes() const { return attributes_; }

 private:
  struct Slot {
    std::string name;
    bool optional = false;
    bool shares_type = false;
    winnow_dtype dtype = WINNOW_NONE;  // for a number
    std::optional<std::string> path;   // or the text of `number`
    std::optional<npy::Array> number;
    std::optional<npy::Array> unpacked;  // from the archive at `path`
    const winnow_tensor_info* declared = nullptr;
  };

  void bind(std::span<const std::string> words);
  bool bind_by_name(const std::string& word);
  void bind_attribute(const winnow_attribute_info& info, const std::string& value);
  Slot& bind_by_position(const std::string& path);
  void bind_archive(const std::string& path);
  [[noreturn]] void refuse_name(const std::string& word) const;
  std::string list_inputs() const;
  void load_inputs();
  Tensor load(const Slot& slot);
  Tensor load(const std::string& path, const winnow_tensor_info& declared);

  std::string subject_;  // for messages
  std::vector<Slot> slots_;
  bool variadic_ = false;
  std::uint64_t memory_limit_;
  std::span<const winnow_attribute_info> declared_attributes_;

  std::vector<npy::Array> arrays_;
  std::vector<Tensor> inputs_;
  std::vector<Attribute> attributes_;
};

}  // namespace winnow::cli
