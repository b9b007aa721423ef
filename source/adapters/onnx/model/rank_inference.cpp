#include "model/rank_inference.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>

namespace winnow::from_onnx {
namespace {

using Count = std::optional<std::int64_t>;
using Counts = std::map<std::string, std::int64_t>;

// A larger rank or list of dimensions counts as unknown, so no sum of them can overflow.
constexpr std::int64_t kLargestCount = 64;

// Each list has a space before and after every operator.
constexpr std::string_view kLikeFirstInput =
    " Abs Acos Acosh Asin Asinh Atan Atanh AveragePool BitwiseNot Cast CastLike Ceil Celu Clip Cos "
    "Cosh CumSum DeformConv DepthToSpace DequantizeLinear Dropout Elu Erf Exp Floor "
    "GatherElements Gelu GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample "
    "GroupNormalization HardSigmoid HardSwish Hardmax Identity InstanceNormalization IsInf IsNaN "
    "LRN LayerNormalization LeakyRelu Log LogSoftmax LpNormalization LpPool MaxPool "
    "MeanVarianceNormalization Mish Neg Not PRelu Pad QuantizeLinear RMSNormalization Reciprocal "
    "Relu Resize Round Scatter ScatterElements ScatterND Selu Shrink Sigmoid Sign Sin Sinh Slice "
    "Softmax Softplus Softsign SpaceToDepth Split Sqrt Swish Tan Tanh ThresholdedRelu Tile TopK "
    "Transpose Trilu Upsample ";
// Only their first output has the rank of their first input.
constexpr std::string_view kWithStatistics = " BatchNormalization DynamicQuantizeLinear ";
constexpr std::string_view kBroadcasting =
    " Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less "
    "LessOrEqual Max Mean Min Mod Mul Or Pow Sub Sum Where Xor ";
constexpr std::string_view kConvolutions = " Conv ConvInteger ConvTranspose ";
constexpr std::string_view kMatrices = " Flatten Gemm NonMaxSuppression NonZero ";
constexpr std::string_view kKeepingSize = " Cast Identity Reshape Squeeze Unsqueeze ";

bool is_among(std::string_view list, const std::string& type) {
  return list.find(" " + type + " ") != std::string_view::npos;
}

Count find(const Counts& counts, const std::string& tensor) {
  return counts.contains(tensor) ? Count(counts.at(tensor)) : std::nullopt;
}

void note(Counts& counts, const std::string& tensor, Count count) {
  if (tensor.empty() || !count || *count < 0 || *count > kLargestCount) return;
  counts.emplace(tensor, *count);
}

Count sum(Count first, Count second, std::int64_t sign = 1) {
  return first && second ? Count(*first + sign * *second) : std::nullopt;
}

Count larger(Count first, Count second) {
  return first && second ? std::max(first, second) : std::nullopt;
}

const onnx::AttributeProto* attribute_of(const onnx::NodeProto& node, std::string_view name) {
  for (const auto& attribute : node.attribute()) {
    if (attribute.name() == name) return &attribute;
  }
  return nullptr;
}

// A Reshape's rank is the size of its second input, so the sizes of short lists are tracked too.
class Inference {
 public:
  explicit Inference(const Outline& outline) {
    for (const auto& [tensor, shape] : outline.stored_shapes) note_shape(tensor, shape);
    for (const auto& [tensor, declaration] : outline.declarations) {
      if (declaration.shape) note_shape(tensor, *declaration.shape);
    }
  }

  void visit(const onnx::NodeProto& node, const std::string& type) {
    if (node.output().empty()) return;
    node_ = &node;
    const Count rank = output_rank(type);
    const int count = is_among(kLikeFirstInput, type) ? node.output_size() : 1;
    for (int i = 0; i < count; ++i) note(ranks_, node.output(i), rank);
    note(sizes_, node.output(0), rank == 0 ? 1 : output_size(type));
    if (type == "If") visit_branches();
  }

  const Counts& ranks() const { return ranks_; }

 private:
  void note_shape(const std::string& tensor, const std::vector<std::int64_t>& shape) {
    note(ranks_, tensor, std::ssize(shape));
    if (shape.size() <= 1) note(sizes_, tensor, shape.empty() ? 1 : shape[0]);
  }

  std::string input(int place) const {
    return place < node_->input_size() ? node_->input(place) : "";
  }
  Count rank(int place) const { return find(ranks_, input(place)); }
  Count size(int place) const { return find(sizes_, input(place)); }
  std::int64_t integer(std::string_view name, std::int64_t fallback) const {
    const onnx::AttributeProto* attribute = attribute_of(*node_, name);
    return attribute == nullptr ? fallback : attribute->i();
  }
  Count axis_count() const {
    if (const onnx::AttributeProto* axes = attribute_of(*node_, "axes")) return axes->ints_size();
    return input(1).empty() ? 0 : size(1);
  }

  Count output_rank(const std::string& type) const {
    if (type == "Transpose" && attribute_of(*node_, "perm") != nullptr) {
      return attribute_of(*node_, "perm")->ints_size();
    }
    if (is_among(kLikeFirstInput, type) || is_among(kWithStatistics, type)) return rank(0);
    if (is_among(kBroadcasting, type)) return broadcast_rank();
    if (is_among(kConvolutions, type)) return rank(0) ? rank(0) : rank(1);
    if (is_among(kMatrices, type)) return 2;
    if (type.starts_with("Reduce")) return reduced_rank();
    if (type == "ArgMax" || type == "ArgMin") {
      return sum(rank(0), integer("keepdims", 1) == 0 ? -1 : 0);
    }
    if (type == "MatMul" || type == "MatMulInteger") return product_rank(rank(0), rank(1));
    if (type == "QLinearMatMul") return product_rank(rank(0), rank(3));
    if (type == "QLinearConv") return rank(3);
    if (type == "RoiAlign") return 4;
    return layout_rank(type);
  }

  Count layout_rank(const std::string& type) const {
    if (type == "Shape" || type == "Range") return 1;
    if (type == "Size") return 0;
    if (type == "Reshape") return size(1);
    if (type == "ConstantOfShape") return size(0);
    if (type == "Expand") return larger(rank(0), size(1));
    if (type == "Gather") return sum(sum(rank(0), rank(1)), -1);
    if (type == "Unsqueeze") return sum(rank(0), axis_count());
    if (type == "Squeeze" && axis_count() != 0) return sum(rank(0), axis_count(), -1);
    if (type == "Constant" && node_->attribute_size() == 1) {
      const std::string& name = node_->attribute(0).name();
      if (name.starts_with("value_")) return name.ends_with('s') ? 1 : 0;
    }
    for (int i = 0; type == "Concat" && i < node_->input_size(); ++i) {
      if (rank(i)) return rank(i);
    }
    return std::nullopt;
  }

  Count broadcast_rank() const {
    Count result = 0;
    for (int i = 0; i < node_->input_size(); ++i) result = larger(result, rank(i));
    return result;
  }

  Count reduced_rank() const {
    if (integer("keepdims", 1) != 0) return rank(0);
    if (axis_count() != 0) return sum(rank(0), axis_count(), -1);
    return integer("noop_with_empty_axes", 0) != 0 ? rank(0) : 0;
  }

  static Count product_rank(Count first, Count second) {
    return sum(larger(first, second), first == 1 || second == 1 ? -1 : 0);
  }

  Count output_size(const std::string& type) const {
    if (is_among(kKeepingSize, type)) return size(0);
    if (type == "Shape" && node_->attribute().empty()) return rank(0);
    if (type == "Gather" && rank(0) == 1) return size(1);
    if (type == "Constant" && attribute_of(*node_, "value_ints") != nullptr) {
      return attribute_of(*node_, "value_ints")->ints_size();
    }
    if (type != "Concat") return std::nullopt;
    Count total = 0;
    for (int i = 0; i < node_->input_size(); ++i) total = sum(total, size(i));
    return total;
  }

  void visit_branches() {
    const auto declared = [&](const char* name, int place) -> Count {
      const onnx::AttributeProto* branch = attribute_of(*node_, name);
      if (branch == nullptr || place >= branch->g().output_size()) return std::nullopt;
      const auto& type = branch->g().output(place).type().tensor_type();
      return type.has_shape() ? Count(type.shape().dim_size()) : std::nullopt;
    };
    for (int i = 0; i < node_->output_size(); ++i) {
      const Count rank = declared("then_branch", i);
      if (rank == declared("else_branch", i)) note(ranks_, node_->output(i), rank);
    }
  }

  const onnx::NodeProto* node_ = nullptr;
  Counts ranks_;
  Counts sizes_;
};

}  // namespace

Counts infer_ranks(const onnx::GraphProto& graph, const Outline& outline) {
  Inference inference(outline);
  for (const NodeOutline& node : outline.nodes) {
    inference.visit(graph.node(static_cast<int>(node.position)), node.type);
  }
  return inference.ranks();
}

}  // namespace winnow::from_onnx
