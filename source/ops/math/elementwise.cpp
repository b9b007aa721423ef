// The operators that work element by element with broadcasting, and Cast, as in ONNX.
#include "base/arithmetic.hpp"
#include "kernels/elementwise/elementwise_plan.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

using Recipe = ElementLoop::Recipe;
constexpr size_t kOutput = ElementLoop::kOutput;

Shape broadcast(const Shape& a, const Shape& b) {
  const bool a_is_longer = a.rank() >= b.rank();
  Shape shape = a_is_longer ? a : b;
  const Shape& shorter = a_is_longer ? b : a;
  for (int axis = 0; axis < shorter.rank(); ++axis) {
    int64_t& length = shape[axis + shape.rank() - shorter.rank()];
    if (length == 1) length = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != length) {
      reject("the shapes %s and %s do not broadcast", describe(a).c_str(), describe(b).c_str());
    }
  }
  return shape;
}

bool compares(Operation operation) {
  return operation >= Operation::equal && operation <= Operation::less_or_equal;
}

Recipe arithmetic_recipe(Operation operation, DType dtype, size_t input_count) {
  const DType working = operation >= Operation::both ? dtype : working_type(dtype);
  const bool divides = operation >= Operation::divide && operation <= Operation::modulo;
  const bool is_slow = (divides && element_size(working) == 8) || working == WINNOW_FLOAT64;
  Recipe recipe{
      arithmetic_kernel(operation, working), {}, is_slow ? 1 : 0.04 * element_size(working)};
  std::fill_n(recipe.types.begin(), input_count, ElementLoop::Types{dtype, working});
  recipe.types[kOutput] = {dtype, working};
  if (compares(operation)) recipe.types[kOutput] = {WINNOW_BOOL, WINNOW_BOOL};
  if (operation == Operation::select) recipe.types[0] = {WINNOW_BOOL, WINNOW_BOOL};
  return recipe;
}

Recipe cast_recipe(DType from, DType to) {
  const DType source = conversion_kernel(from, to) != nullptr ? from : working_type(from);
  const DType result = conversion_kernel(source, to) != nullptr ? to : DType{WINNOW_FLOAT32};
  return {conversion_kernel(source, result), {{{from, source}, {}, {}, {to, result}}}, 0.15};
}

// What the table says of an operator.
struct Rule {
  Operation operation;
  bool swaps_inputs = false;
  DType cast_to = WINNOW_NONE;
  bool is_cast = false;
};

// One loop, or for a Min or Max of more than two inputs a chain of them.
class Elementwise final : public Execution {
 public:
  explicit Elementwise(const Rule& rule) : rule_(rule) {}

  void resize(Call& call) override {
    if (rule_.is_cast && !is_element_type(rule_.cast_to)) reject("to must name an element type");
    Shape shape;
    for (size_t i = 0; i < call.input_count(); ++i) {
      if (call.has_input(i)) shape = broadcast(shape, call.input(i).shape);
    }
    const Recipe recipe = choose_recipe(call);
    const DType dtype = recipe.types[kOutput].stored;
    checked_byte_size(dtype, shape);
    call.set_output(0, dtype, shape);
    if (shape.count() == 0) return;

    std::array<const Tensor*, kOutput> inputs{};
    for (size_t i = 0; i < input_count_; ++i) inputs[i] = &call.input(ports_[i]);
    loop_.emplace(ElementLoop::axes_for(shape, inputs), recipe, call.executor());
    scratch_size_ = loop_->scratch_size();
    recipe_ = recipe;
    shape_ = shape;
    if (links(call) > 0) plan_chain(call);
  }

  void execute(Call& call) override {
    ElementLoop::Inputs inputs{};
    for (size_t i = 0; i < input_count_; ++i) inputs[i] = call.input(ports_[i]).data;
    std::byte* target = call.output(0);
    std::byte* scratch = scratch_size_ != 0 ? call.scratch(scratch_size_) : nullptr;
    // A kernel can't work in place, so a chain alternates with a spare tensor.
    std::byte* other = scratch + spare_;
    if (links(call) % 2 != 0) std::swap(target, other);
    if (!loop_->run(inputs, target, scratch, call.executor())) {
      reject("input b holds a 0, and an integer can't be divided by zero");
    }
    for (size_t port = 2; port < 2 + links(call); ++port) {
      std::swap(target, other);
      link(call, port).run({other, call.input(port).data}, target, scratch, call.executor());
    }
  }

 private:
  size_t links(const Call& call) const {
    return is_variadic() && call.input_count() > 2 ? call.input_count() - 2 : 0;
  }

  // Planned anew each time, since a node may have any number of inputs.
  ElementLoop link(const Call& call, size_t port) const {
    const Tensor so_far = dense_tensor(nullptr, recipe_.types[kOutput].stored, shape_);
    return {ElementLoop::axes_for(shape_, {&so_far, &call.input(port)}), recipe_, call.executor()};
  }

  bool is_variadic() const {
    return rule_.operation == Operation::minimum || rule_.operation == Operation::maximum;
  }

  // Also notes which inputs the kernel takes.
  Recipe choose_recipe(const Call& call) {
    input_count_ = 0;
    spare_ = 0;
    const size_t most = is_variadic() ? 2 : kOutput;
    for (size_t i = 0; i < call.input_count() && input_count_ < most; ++i) {
      if (call.has_input(i)) ports_[input_count_++] = i;
    }
    if (rule_.swaps_inputs) std::swap(ports_[0], ports_[1]);
    const DType dtype = call.input(ports_[input_count_ - 1]).dtype;
    if (rule_.is_cast) return cast_recipe(dtype, rule_.cast_to);

    Operation operation = rule_.operation;
    const bool clips = operation == Operation::clip;
    if ((clips || is_variadic()) && input_count_ == 1) return cast_recipe(dtype, dtype);
    if (clips && input_count_ == 2) {
      operation = call.has_input(1) ? Operation::maximum : Operation::minimum;
    }
    return arithmetic_recipe(operation, dtype, input_count_);
  }

  void plan_chain(const Call& call) {
    for (size_t port = 2; port < call.input_count(); ++port) {
      scratch_size_ = std::max(scratch_size_, link(call, port).scratch_size());
    }
    spare_ = scratch_size_;
    scratch_size_ = checked_add(spare_, checked_byte_size(recipe_.types[kOutput].stored, shape_));
  }

  Rule rule_;
  std::array<size_t, kOutput> ports_{};
  size_t input_count_ = 0;
  int64_t scratch_size_ = 0;
  int64_t spare_ = 0;
  std::optional<ElementLoop> loop_;
  Recipe recipe_{};
  Shape shape_;
};

Owned<Execution> create(const Rule& rule, const Allocator& allocator) {
  return make_owned<Elementwise>(allocator, rule);
}

template <Operation kOperation, bool kSwapsInputs = false>
Owned<Execution> create_plain(const schema::Op&, const Allocator& allocator) {
  return create({kOperation, kSwapsInputs}, allocator);
}

Owned<Execution> create_mod(const schema::Op& op, const Allocator& allocator) {
  return create({op.op_as_Mod()->fmod() ? Operation::remainder : Operation::modulo}, allocator);
}

Owned<Execution> create_cast(const schema::Op& op, const Allocator& allocator) {
  const auto to = static_cast<DType>(op.op_as_Cast()->to().value_or(schema::DType::any));
  return create({.cast_to = to, .is_cast = true}, allocator);
}

constexpr uint32_t kShared = WINNOW_PORT_SHARED_TYPE;
constexpr uint32_t kBool = type_bit(WINNOW_BOOL);
constexpr winnow_port kAny[] = {{"x"}};
constexpr winnow_port kNumber[] = {{"x", 0, kNumericTypes}};
constexpr winnow_port kFloat[] = {{"x", 0, kFloatTypes}};
constexpr winnow_port kTruth[] = {{"x", 0, kBool}};
constexpr winnow_port kAnyPair[] = {{"a", kShared}, {"b", kShared}};
constexpr winnow_port kNumbers[] = {{"a", kShared, kNumericTypes}, {"b", kShared, kNumericTypes}};
constexpr winnow_port kTruths[] = {{"a", 0, kBool}, {"b", 0, kBool}};
constexpr winnow_port kMany[] = {{"x", kShared | WINNOW_PORT_VARIADIC}};
constexpr winnow_port kBounded[] = {{"x", kShared},
                                    {"min", kShared | WINNOW_PORT_OPTIONAL},
                                    {"max", kShared | WINNOW_PORT_OPTIONAL}};
constexpr winnow_port kChoice[] = {{"condition", 0, kBool}, {"a", kShared}, {"b", kShared}};
constexpr winnow_port kOutputs[] = {{"y"}};

}  // namespace

#define WINNOW_ELEMENTWISE(Name, inputs, ...)                             \
  template <>                                                             \
  BuiltIn define<schema::Name>() {                                        \
    return {schema::Parameters::Name, inputs, kOutputs, {}, __VA_ARGS__}; \
  }

WINNOW_ELEMENTWISE(Add, kNumbers, create_plain<Operation::add>)
WINNOW_ELEMENTWISE(Sub, kNumbers, create_plain<Operation::subtract>)
WINNOW_ELEMENTWISE(Mul, kNumbers, create_plain<Operation::multiply>)
WINNOW_ELEMENTWISE(Div, kNumbers, create_plain<Operation::divide>)
WINNOW_ELEMENTWISE(Mod, kNumbers, create_mod)
WINNOW_ELEMENTWISE(Min, kMany, create_plain<Operation::minimum>)
WINNOW_ELEMENTWISE(Max, kMany, create_plain<Operation::maximum>)
WINNOW_ELEMENTWISE(Neg, kNumber, create_plain<Operation::negate>)
WINNOW_ELEMENTWISE(Abs, kNumber, create_plain<Operation::absolute>)
WINNOW_ELEMENTWISE(Floor, kFloat, create_plain<Operation::floor>)
WINNOW_ELEMENTWISE(Clip, kBounded, create_plain<Operation::clip>)
WINNOW_ELEMENTWISE(Exp, kFloat, create_plain<Operation::exponential>)
WINNOW_ELEMENTWISE(Log, kFloat, create_plain<Operation::logarithm>)
WINNOW_ELEMENTWISE(Sqrt, kFloat, create_plain<Operation::square_root>)
WINNOW_ELEMENTWISE(Sigmoid, kFloat, create_plain<Operation::sigmoid>)
WINNOW_ELEMENTWISE(Equal, kAnyPair, create_plain<Operation::equal>)
WINNOW_ELEMENTWISE(Less, kAnyPair, create_plain<Operation::less>)
WINNOW_ELEMENTWISE(LessOrEqual, kAnyPair, create_plain<Operation::less_or_equal>)
WINNOW_ELEMENTWISE(Greater, kAnyPair, create_plain<Operation::less, true>)
WINNOW_ELEMENTWISE(GreaterOrEqual, kAnyPair, create_plain<Operation::less_or_equal, true>)
WINNOW_ELEMENTWISE(And, kTruths, create_plain<Operation::both>)
WINNOW_ELEMENTWISE(Or, kTruths, create_plain<Operation::either>)
WINNOW_ELEMENTWISE(Not, kTruth, create_plain<Operation::invert>)
WINNOW_ELEMENTWISE(Where, kChoice, create_plain<Operation::select>)
WINNOW_ELEMENTWISE(Cast, kAny, create_cast)

}  // namespace winnow::internal
