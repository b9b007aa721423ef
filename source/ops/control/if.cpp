// If, as in ONNX, except that what the branches read from outside is passed in as inputs.
#include "ops/control/control.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kCondition, kFirstPassed };

class If final : public Execution {
 public:
  explicit If(const schema::If& /*attributes*/) {}

  void resize(Call& call) override {
    const size_t passed = count_from(call, kFirstPassed);
    check_subgraph(call.subprogram(0), "then_branch", passed, call.output_count());
    check_subgraph(call.subprogram(1), "else_branch", passed, call.output_count());
    leave_outputs_open(call);
  }

  void execute(Call& call) override {
    Subprogram& branch = call.subprogram(is_true(call.input(kCondition), "condition") ? 0 : 1);
    const std::span inputs = branch.inputs();
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = call.input(kFirstPassed + i);
    const std::span results = branch.run(0);
    for (size_t i = 0; i < call.output_count(); ++i) give_output(call, i, results[i]);
  }
};

constexpr winnow_port kInputs[] = {{"condition", 0, type_bit(WINNOW_BOOL)}, kPassedOn};

}  // namespace

template <>
BuiltIn define<schema::If>() {
  return built_in<schema::If, If>(kInputs, kControlOutputs, kControlTraits);
}

}  // namespace winnow::internal
