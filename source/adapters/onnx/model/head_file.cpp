// Writing the head. It is an edited copy of the model, so that protobuf carries along the fields
// that are newer than these classes.
#include <onnx/onnx_pb.h>

#include <functional>
#include <map>
#include <set>
#include <tuple>

#include "model/model_file.hpp"
#include "model/rank_inference.hpp"

namespace winnow::from_onnx {
namespace {

namespace fs = std::filesystem;
namespace protobuf = google::protobuf;

// Finds them at any depth: in initialisers, attributes, subgraphs and functions.
void find_external_tensors(const protobuf::Message& message,
                           std::vector<const onnx::TensorProto*>& found) {
  if (message.GetDescriptor() == onnx::TensorProto::descriptor()) {
    const auto& tensor = static_cast<const onnx::TensorProto&>(message);
    if (tensor.data_location() == onnx::TensorProto::EXTERNAL) found.push_back(&tensor);
    return;
  }
  const protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const protobuf::FieldDescriptor* field : fields) {
    if (field->cpp_type() != protobuf::FieldDescriptor::CPPTYPE_MESSAGE) continue;
    if (!field->is_repeated()) {
      find_external_tensors(reflection.GetMessage(message, field), found);
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      find_external_tensors(reflection.GetRepeatedMessage(message, field, i), found);
    }
  }
}

// FunctionProto.attribute_proto, the attributes that have defaults. Classes from before ONNX 1.14
// keep it among the unknown fields, where reflection does not look.
constexpr int kDefaultAttributesField = 11;

using TensorVisitor = std::function<void(onnx::TensorProto&)>;

void visit_known_fields(protobuf::Message& message, const TensorVisitor& visit) {
  std::vector<const onnx::TensorProto*> external;
  find_external_tensors(message, external);
  // They are parts of `message`, which is not const.
  for (const auto* tensor : external) visit(const_cast<onnx::TensorProto&>(*tensor));
}

void visit_default_attributes(onnx::FunctionProto& function, const TensorVisitor& visit) {
  protobuf::UnknownFieldSet& fields = *function.mutable_unknown_fields();
  for (int i = 0; i < fields.field_count(); ++i) {
    protobuf::UnknownField& field = *fields.mutable_field(i);
    if (field.number() != kDefaultAttributesField) continue;
    onnx::AttributeProto attribute;
    if (field.type() != protobuf::UnknownField::TYPE_LENGTH_DELIMITED ||
        !attribute.ParseFromString(field.length_delimited())) {
      damaged("a default attribute of function '" + function.name() + "' is damaged");
    }
    visit_known_fields(attribute, visit);
    field.set_length_delimited(attribute.SerializeAsString());
  }
}

void visit_external_tensors(onnx::ModelProto& model, const TensorVisitor& visit) {
  visit_known_fields(model, visit);
  for (auto& function : *model.mutable_functions()) visit_default_attributes(function, visit);
}

// The head may be written to any folder, so it gets one file of external data for itself.
class DataGatherer {
 public:
  DataGatherer(fs::path folder, std::string name)
      : folder_(std::move(folder)), name_(std::move(name)) {}

  void move(onnx::TensorProto& tensor) {
    const DataRange range = locate_tensor(tensor, folder_);
    const std::size_t offset = offset_of(range);
    tensor.clear_external_data();
    const auto set = [&](const char* key, const std::string& value) {
      auto& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    };
    set("location", name_);
    set("offset", std::to_string(offset));
    set("length", std::to_string(range.length));
  }

  // Never empty once a tensor has moved, since even an empty tensor needs its file.
  std::string finish() {
    if (bytes_.empty() && !offsets_.empty()) bytes_.push_back('\0');
    return std::move(bytes_);
  }

 private:
  static constexpr std::size_t kAlignment = 64;

  std::size_t offset_of(const DataRange& range) {
    const auto [entry, is_new] = offsets_.try_emplace({range.file, range.offset, range.length});
    if (!is_new) return entry->second;
    // Overlapping tensors would let a small model ask for any amount of memory.
    if ((bytes_taken_[range.file] += range.length) > range.file_size) {
      damaged("the tensors in external data '" + range.file.filename().string() + "' overlap");
    }
    bytes_.resize((bytes_.size() + kAlignment - 1) / kAlignment * kAlignment);
    entry->second = bytes_.size();
    append_range(range, bytes_);
    return entry->second;
  }

  fs::path folder_;
  std::string name_;
  std::string bytes_;
  std::map<std::tuple<std::string, std::uint64_t, std::uint64_t>, std::size_t> offsets_;
  std::map<std::string, std::uint64_t> bytes_taken_;
};

template <typename Item, typename Predicate>
void keep_if(protobuf::RepeatedPtrField<Item>& items, Predicate is_kept) {
  int count = 0;
  for (int i = 0; i < items.size(); ++i) {
    if (is_kept(items.Get(i))) items.SwapElements(count++, i);
  }
  items.DeleteSubrange(count, items.size() - count);
}

void set_outputs(onnx::GraphProto& graph, const onnx::GraphProto& source, const Names& outputs) {
  std::map<std::string, const onnx::ValueInfoProto*> declared;
  for (const auto* list : {&source.value_info(), &source.output()}) {
    for (const auto& value : *list) declared[value.name()] = &value;
  }
  graph.clear_output();
  for (const std::string& name : outputs) {
    auto& output = *graph.add_output();
    if (declared.contains(name)) output = *declared[name];
    output.set_name(name);
  }
}

// ONNX's checker wants a type and a rank for each output. This gives the outputs that still lack
// one.
Names complete_outputs(onnx::GraphProto& graph, const onnx::GraphProto& source,
                       const Outline& outline) {
  const auto ranks = infer_ranks(source, outline);
  Names incomplete;
  for (auto& output : *graph.mutable_output()) {
    const auto kind = output.type().value_case();
    if (kind != onnx::TypeProto::kTensorType && kind != onnx::TypeProto::VALUE_NOT_SET) continue;
    std::int32_t element_type = output.type().tensor_type().elem_type();
    if (element_type == 0) element_type = element_of_dtype(outline.element_type_of(output.name()));
    if (element_type != 0) {
      auto& type = *output.mutable_type()->mutable_tensor_type();
      type.set_elem_type(element_type);
      if (!type.has_shape() && ranks.contains(output.name())) {
        auto& shape = *type.mutable_shape();
        while (shape.dim_size() < ranks.at(output.name())) shape.add_dim();
      }
    }
    if (!output.type().tensor_type().has_shape()) incomplete.push_back(output.name());
  }
  return incomplete;
}

void drop_all_but(onnx::GraphProto& graph, const NameSet& tensors, const Names& outputs) {
  const NameSet given(outputs.begin(), outputs.end());
  const auto is_kept = [&](const auto& item) { return tensors.contains(item.name()); };
  keep_if(*graph.mutable_input(), is_kept);
  keep_if(*graph.mutable_initializer(), is_kept);
  keep_if(*graph.mutable_sparse_initializer(),
          [&](const auto& tensor) { return is_kept(tensor.values()); });
  keep_if(*graph.mutable_value_info(),
          [&](const auto& value) { return is_kept(value) && !given.contains(value.name()); });
  keep_if(*graph.mutable_quantization_annotation(),
          [&](const auto& annotation) { return tensors.contains(annotation.tensor_name()); });
}

}  // namespace

Head ModelFile::head(const Part& part, const std::string& data_name) const {
  onnx::ModelProto model = *model_;
  model.clear_training_info();
  onnx::GraphProto& graph = *model.mutable_graph();
  NameSet tensors(part.inputs.begin(), part.inputs.end());
  tensors.insert(part.initializers.begin(), part.initializers.end());
  graph.clear_node();
  for (const std::size_t index : part.nodes) {
    const NodeOutline& node = graph_->outline().nodes[index];
    *graph.add_node() = graph_->source_of(node);
    tensors.insert(node.outputs.begin(), node.outputs.end());
  }
  set_outputs(graph, model_->graph(), part.outputs);
  Names undeclared = complete_outputs(graph, model_->graph(), graph_->outline());
  drop_all_but(graph, tensors, part.outputs);

  DataGatherer gatherer(folder_, data_name);
  visit_external_tensors(model, [&](onnx::TensorProto& tensor) { gatherer.move(tensor); });
  if (model.ByteSizeLong() > kModelSizeLimit) {
    throw Error(WINNOW_LIMIT_EXCEEDED, "the head exceeds the limit of 2 GiB for an ONNX file");
  }
  return {model.SerializeAsString(), gatherer.finish(), std::move(undeclared)};
}

std::vector<fs::path> ModelFile::data_files() const {
  std::set<fs::path> files;
  visit_external_tensors(*model_, [&](const onnx::TensorProto& tensor) {
    for (const auto& entry : tensor.external_data()) {
      if (entry.key() == "location") files.insert(folder_ / entry.value());
    }
  });
  return {files.begin(), files.end()};
}

}  // namespace winnow::from_onnx
