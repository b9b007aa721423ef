#include "graph/evaluation.hpp"

namespace winnow::internal::ir {

Evaluation::Evaluation(const Node& node, const Allocator& allocator)
    : node_(node),
      allocator_(allocator),
      pool_(allocator),
      input_tensors_(
          pool_.array<Tensor>(std::max(node.inputs.size(), node.creator->info().input_count))),
      outputs_(pool_.array<Tensor>(node.outputs.size())),
      is_view_(pool_.array<bool>(node.outputs.size())),
      view_offsets_(pool_.array<int64_t>(node.outputs.size())) {
  executor_ = &one_thread_;
  inputs_ = pool_.array<const Tensor*>(input_tensors_.size());
  for (size_t port = 0; port < inputs_.size(); ++port) inputs_[port] = &input_tensors_[port];
}

// A run will meet the same refusal, and report it.
template <class Step>
bool Evaluation::succeeds(const Step& step) {
  try {
    step();
    return true;
  } catch (const Error& failure) {
    if (failure.status() == WINNOW_OUT_OF_MEMORY) throw;
    return false;
  }
}

bool Evaluation::resize() {
  return succeeds([&] {
    if (execution_ == nullptr) execution_ = node_.creator->create(*node_.op, allocator_);
    node_.creator->check_types(inputs_);
    execution_->resize(*this);
  });
}

bool Evaluation::execute() {
  const auto is_large = [](const Tensor& tensor) {
    return !tensor.shape.has_unknown() && tensor.byte_size() > kMostBytes;
  };
  bool has_work = node_.traits().checks_values;
  for (size_t port = 0; port < outputs_.size(); ++port) {
    const Shape& shape = outputs_[port].shape;
    has_work |= !is_view_[port] && (shape.has_unknown() || shape.count() != 0);
  }
  const bool reads_data = has_work && !node_.traits().reads_only_shapes;
  if (std::ranges::any_of(outputs_, is_large) ||
      (reads_data && std::ranges::any_of(input_tensors_, is_large))) {
    return false;
  }
  return !has_work || succeeds([&] { execution_->execute(*this); });
}

void Evaluation::set_output(size_t output, DType dtype, const Shape& shape) {
  outputs_[output] =
      shape.has_unknown() ? Tensor{nullptr, dtype, shape} : dense_tensor(nullptr, dtype, shape);
  is_view_[output] = false;
}

void Evaluation::set_view(size_t output, const Shape& shape, const Shape& strides, int64_t offset) {
  const Tensor& source = input(0);
  Tensor& view = outputs_[output];
  view = checked_layout({nullptr, source.dtype, shape.rank(), shape.begin(), strides.begin()});
  if (source.data != nullptr && view.count() != 0) {
    view.data = source.data + offset * source.item_size();
  }
  is_view_[output] = true;
  view_offsets_[output] = offset;
}

std::byte* Evaluation::output(size_t output) {
  Tensor& tensor = outputs_[output];
  const int64_t size = tensor.byte_size();
  if (size > kMostBytes) fail(WINNOW_LIMIT_EXCEEDED, "the result is too large to fold");
  if (tensor.data == nullptr && size != 0) {
    tensor.data = static_cast<std::byte*>(pool_.bytes(static_cast<size_t>(size)));
  }
  return const_cast<std::byte*>(tensor.data);
}

std::byte* Evaluation::scratch(int64_t size) {
  constexpr int64_t kMostScratch = 1 << 20;
  if (size > kMostScratch) fail(WINNOW_LIMIT_EXCEEDED, "the scratch is too large to fold");
  auto* bytes = static_cast<std::byte*>(pool_.bytes(static_cast<size_t>(size) + kCacheLine));
  return bytes + (0 - reinterpret_cast<uintptr_t>(bytes)) % kCacheLine;
}

}  // namespace winnow::internal::ir
