// A session's programs for particular input shapes. With those known, the arithmetic of shapes
// vanishes, and the optimiser can see through the views that it sets up.
#include "runtime/session.hpp"

namespace winnow::internal {

bool Session::is_worth_a_variant() const {
  // For less, optimising again would take longer than very many runs.
  constexpr int64_t kLeastBytes = 16 * 1024;
  int64_t bytes = 0;
  for (const Input& input : inputs_) bytes += std::min(input.value->byte_size, kLeastBytes);
  return bytes >= kLeastBytes && programs_.size() <= most_variants_;
}

Program& Session::add_variant() {
  Vector<const Tensor*> layouts(allocator());
  for (const Input& input : inputs_) layouts.push_back(&input.value->tensor);
  OutputPlaces& places = *this;
  programs_.push_back(
      make_owned<Program>(allocator(), *graph_, chosen_outputs_, settings(true), places, layouts));
  return *programs_.back();
}

void Session::choose_program() {
  const auto fits = [&](const Owned<Program>& variant) {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (!variant->takes(i, inputs_[i].value->tensor)) return false;
    }
    return true;
  };
  const auto found = std::find_if(programs_.begin() + 1, programs_.end(), fits);
  use_program(found != programs_.end() ? **found
                                       : (is_worth_a_variant() ? add_variant() : *programs_[0]));
  has_new_layout_ = false;
}

void Session::use_program(Program& program) {
  // Together the programs' memory must not be several times what one needs.
  constexpr int64_t kMostIdleBytes = 1 << 20;
  if (&program == program_) return;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    Value& value = program.input(i);
    if (const Value* bound = inputs_[i].value) {
      value.tensor = bound->tensor;
      value.byte_size = bound->byte_size;
      value.changed_at = ++workspace_.clock;
    }
    inputs_[i].value = &value;
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    outputs_[i].value = &program.output(i);
    outputs_[i].is_copied = program.output(i).output != static_cast<int>(i);
  }
  if (program_ != nullptr && program_->memory_bytes() > kMostIdleBytes) program_->release_memory();
  program_ = &program;
  info_.nodes = program.node_infos().data();
  info_.node_count = program.node_infos().size();
}

}  // namespace winnow::internal
