#include "operands.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <numeric>
#include <stdexcept>

#include "attribute_text.hpp"
#include "input_file.hpp"
#include "npz.hpp"
#include "raw_dump.hpp"
#include "scalar.hpp"
#include "tensor_text.hpp"
#include "text.hpp"

namespace winnow::cli {
namespace {

bool path_exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

// Names are matched whole, since both a name and a path may hold '='.
std::optional<std::string> value_for(const std::string& name, const std::string& word) {
  if (!word.starts_with(name + '=')) return std::nullopt;
  return word.substr(name.size() + 1);
}

// None if the number can keep its own, int64 or float64.
winnow_dtype type_for_numbers(const winnow_port& port) {
  if (port.dtypes == 0 || (port.dtypes & 1U << WINNOW_INT64) != 0) return WINNOW_NONE;
  return std::countr_zero(port.dtypes);
}

bool names_array_file(const std::string& word) {
  return has_extension(word, ".npy") || has_extension(word, ".npz") || is_named_as_dump(word);
}

std::uint64_t memory_limit_of(const Request& request) {
  constexpr std::uint64_t kLibraryDefault = std::uint64_t{4} << 30;
  return request.memory_limit != 0 ? request.memory_limit : kLibraryDefault;
}

std::string list_arrays(const std::vector<std::string>& names) {
  return "it holds " + format_list(names.size(), [&](std::size_t i) { return names[i]; });
}

// numpy.savez numbers the arrays that it is given without names.
bool goes_by_position(const std::vector<std::string>& names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] != "arr_" + std::to_string(i)) return names.size() == 1;
  }
  return !names.empty();
}

npy::Array read_named_array(const std::string& path, const std::string& name, std::uint64_t limit) {
  const auto choose = [&](const std::vector<std::string>& names) -> std::vector<std::size_t> {
    if (names.size() == 1) return {0};
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw std::runtime_error("it has no array '" + name + "'; " + list_arrays(names));
    }
    return {static_cast<std::size_t>(found - names.begin())};
  };
  return std::move(npy::read_archive(path, limit, choose).front());
}

}  // namespace

Operands::Operands(const winnow_op_info& op, const Request& request)
    : subject_(op.type),
      memory_limit_(memory_limit_of(request)),
      declared_attributes_(op.attributes, op.attribute_count) {
  for (const winnow_port& port : std::span(op.inputs, op.input_count)) {
    slots_.push_back({port.name, (port.flags & WINNOW_PORT_OPTIONAL) != 0,
                      (port.flags & WINNOW_PORT_SHARED_TYPE) != 0, type_for_numbers(port)});
    variadic_ = (port.flags & WINNOW_PORT_VARIADIC) != 0;
  }
  bind(request.operands);
}

Operands::Operands(const winnow_graph_info& graph, const Request& request)
    : subject_("the graph"), memory_limit_(memory_limit_of(request)) {
  for (const winnow_tensor_info& input : std::span(graph.inputs, graph.input_count)) {
    slots_.push_back({input.name, input.optional != 0, false, input.dtype});
    slots_.back().declared = &input;
  }
  bind(request.operands);
}

void Operands::bind(std::span<const std::string> words) {
  std::vector<std::string> paths;
  for (const std::string& word : words) {
    if (bind_by_name(word)) continue;
    const std::size_t mark = word.find_first_of("=/");
    if (mark != std::string::npos && word[mark] == '=' && !path_exists(word)) refuse_name(word);
    paths.push_back(word);
  }
  for (const std::string& path : paths) {
    if (has_extension(path, ".npz")) {
      bind_archive(path);
    } else {
      bind_by_position(path);
    }
  }
  for (const Slot& slot : slots_) {
    if (!slot.path && !slot.optional) {
      throw std::runtime_error(subject_ + " needs a .npy file for its input '" + slot.name +
                               "', or a .npz with an array of that name");
    }
  }
  load_inputs();
}

// A number takes the type that the graph declares, or that of a file with which it shares one.
void Operands::load_inputs() {
  winnow_dtype shared_type = WINNOW_NONE;
  for (const Slot& slot : slots_) {
    inputs_.push_back(slot.path && !slot.number ? load(slot) : Tensor());
    if (slot.shares_type && shared_type == WINNOW_NONE) shared_type = inputs_.back().dtype();
  }
  const auto is_real = [](const Slot& slot) {
    return slot.shares_type && slot.number && slot.number->dtype == WINNOW_FLOAT64;
  };
  if (shared_type == WINNOW_NONE && std::ranges::any_of(slots_, is_real))
    shared_type = WINNOW_FLOAT32;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (!slot.number) continue;
    const std::optional number =
        scalar_as(*slot.number, slot.shares_type ? shared_type : slot.dtype);
    if (!number) {
      throw std::runtime_error("input '" + slot.name + "': its type cannot hold " + *slot.path);
    }
    inputs_[i] = Tensor(arrays_.emplace_back(*number).view());
  }
}

bool Operands::bind_by_name(const std::string& word) {
  Slot* input = nullptr;
  for (Slot& slot : slots_) {
    const bool is_longest = input == nullptr || slot.name.size() > input->name.size();
    if (is_longest && value_for(slot.name, word)) input = &slot;
  }
  // A name such as k is both an attribute and an input; a file means the input.
  if (input == nullptr || !names_array_file(word)) {
    for (const winnow_attribute_info& info : declared_attributes_) {
      if (const auto value = value_for(info.name, word)) {
        bind_attribute(info, *value);
        return true;
      }
    }
  }
  if (input == nullptr) return false;
  if (input->path) throw std::runtime_error("input '" + input->name + "' is given twice");
  input->path = value_for(input->name, word);
  if (names_array_file(word) || path_exists(*input->path)) return true;
  input->number = parse_scalar(*input->path);
  if (!input->number) {
    throw std::runtime_error("input '" + input->name +
                             "' takes a .npy file or a number, and there is no file '" +
                             *input->path + "'");
  }
  return true;
}

void Operands::bind_attribute(const winnow_attribute_info& info, const std::string& value) {
  for (const Attribute& earlier : attributes_) {
    if (std::string_view(earlier.get().name) == info.name) {
      throw std::runtime_error(std::string("attribute ") + info.name + " is given twice");
    }
  }
  attributes_.push_back(info.kind == WINNOW_ATTRIBUTE_TENSOR
                            ? Attribute(info.name, load(value, {.name = info.name}))
                            : parse_attribute(info, value));
}

Operands::Slot& Operands::bind_by_position(const std::string& path) {
  for (Slot& slot : slots_) {
    if (slot.path) continue;
    slot.path = path;
    return slot;
  }
  if (!variadic_) {
    throw std::runtime_error(subject_ + " has no input left for '" + path + "'; " + list_inputs());
  }
  slots_.push_back({slots_.back().name, false, slots_.back().shares_type, WINNOW_NONE, path});
  return slots_.back();
}

void Operands::bind_archive(const std::string& path) {
  std::vector<std::size_t> targets;  // in slots_, for each chosen array
  const auto choose = [&](const std::vector<std::string>& names) {
    std::vector<std::size_t> places;
    bool names_an_input = false;
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      const auto found = std::ranges::find(names, slots_[i].name);
      names_an_input |= found != names.end();
      if (found == names.end() || slots_[i].path) continue;
      places.push_back(static_cast<std::size_t>(found - names.begin()));
      targets.push_back(i);
    }
    if (names_an_input) return places;
    if (!goes_by_position(names)) {
      throw std::runtime_error("no array has an input's name; " + list_arrays(names) + "; " +
                               list_inputs());
    }
    places.resize(names.size());
    std::iota(places.begin(), places.end(), 0);
    return places;
  };
  std::vector<npy::Array> arrays = npy::read_archive(path, memory_limit_, choose);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    Slot& slot = targets.empty() ? bind_by_position(path) : slots_[targets[i]];
    slot.path = path;
    slot.unpacked = std::move(arrays[i]);
  }
}

void Operands::refuse_name(const std::string& word) const {
  std::vector<std::string> names;
  for (const winnow_attribute_info& info : declared_attributes_) names.emplace_back(info.name);
  const std::string name = word.substr(0, word.find('='));
  throw std::runtime_error(subject_ + " has no " + (names.empty() ? "" : "attribute or ") +
                           "input '" + name + "', and there is no file '" + word + "'; " +
                           (names.empty() ? "" : "attributes: " + join(names) + "; ") +
                           list_inputs());
}

std::string Operands::list_inputs() const {
  std::vector<std::string> names;
  for (const Slot& slot : slots_) names.push_back(slot.name);
  return "inputs: " + (names.empty() ? "none" : join(names));
}

Tensor Operands::load(const Slot& slot) {
  if (slot.unpacked) return Tensor(slot.unpacked->view());
  return load(slot.path.value_or(""), slot.declared != nullptr
                                          ? *slot.declared
                                          : winnow_tensor_info{.name = slot.name.c_str()});
}

// An array's elements stay where they are when `arrays_` grows.
Tensor Operands::load(const std::string& path, const winnow_tensor_info& declared) {
  if (has_extension(path, ".npz")) {
    arrays_.push_back(read_named_array(path, declared.name, memory_limit_));
  } else {
    arrays_.push_back(is_named_as_dump(path) ? read_dump(path, declared) : npy::read(path));
  }
  return Tensor(arrays_.back().view());
}

}  // namespace winnow::cli
