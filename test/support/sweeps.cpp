#include "support/sweeps.hpp"

#include <algorithm>

namespace winnow::test {
namespace {

constexpr int64_t kEverySizeUpTo = 300;

// Short sizes go with every type. Long ones cost more, and get one type of each width.
std::vector<winnow_dtype> types_for(int64_t size, Random& random) {
  if (size <= 4097) return {kAllTypes.begin(), kAllTypes.end()};
  return {random.pick({WINNOW_INT8, WINNOW_UINT8, WINNOW_BOOL}),
          random.pick({WINNOW_FLOAT16, WINNOW_BFLOAT16, WINNOW_INT16, WINNOW_UINT16}),
          random.pick({WINNOW_FLOAT32, WINNOW_FLOAT32, WINNOW_INT32, WINNOW_UINT32}),
          random.pick({WINNOW_FLOAT64, WINNOW_INT64, WINNOW_UINT64})};
}

// Sizes that keep a tensor, whose other sizes multiply to `taken`, small.
int64_t spare_size(int64_t least, int64_t most, int64_t taken, Random& random) {
  return random.size_between(least, std::clamp(12'000 / std::max<int64_t>(taken, 1), least, most));
}

Problems size_sweep(Random& random, int64_t axis, const std::function<Shape(int64_t)>& shape_for) {
  Problems problems;
  for (const int64_t size : edge_sizes(random)) {
    for (const winnow_dtype dtype : types_for(size, random)) {
      problems.push_back(problem_of(random, dtype, shape_for(size), axis));
    }
  }
  return problems;
}

winnow_dtype integer_type_holding(const Shape& values, Random& random) {
  const winnow_dtype dtype = random.pick(kIntegerTypes);
  const bool holds = std::all_of(values.begin(), values.end(), [&](int64_t value) {
    return value <= largest_integer(dtype) &&
           value >= (reference::is_signed_integer(dtype) ? -largest_integer(dtype) : 0);
  });
  return holds ? dtype : WINNOW_INT64;
}

void set_input(Case& test, size_t index, Input input) {
  test.inputs.resize(std::max(test.inputs.size(), index + 1));
  test.inputs[index] = std::move(input);
}

}  // namespace

std::vector<int64_t> edge_sizes(Random& random, int64_t most) {
  std::vector<int64_t> sizes;
  const auto add = [&](int64_t size) { sizes.insert(sizes.end(), random.scaled(1), size); };
  for (int64_t size = 0; size <= kEverySizeUpTo; ++size) add(size);
  for (int64_t power = 512; power <= most; power *= 2) {
    add(power / 4 * 3 + random.between(-1, 1));
    for (const int64_t size : {power - 1, power, power + 1}) add(size);
  }
  return sizes;
}

Shape random_shape(Random& random, int rank, int64_t elements) {
  Shape shape(static_cast<size_t>(rank));
  for (size_t i = 0; i < shape.size(); ++i) {
    const int64_t most = rank > 3 && i > 0 ? std::min<int64_t>(elements, 7) : elements;
    shape[i] = random.size_between(1, most);
    elements /= shape[i];
    std::swap(shape[i], shape[random.up_to(i)]);
  }
  if (rank > 0 && random.one_in(30)) shape[random.up_to(shape.size() - 1)] = 0;
  return shape;
}

Problem problem_of(Random& random, winnow_dtype dtype, const Shape& shape, int64_t axis) {
  return {dtype, shape, axis, random_pattern(random),
          random.one_in(3) ? strided_layout(random) : Layout::dense};
}

Problems row_length_sweep(Random& random) {
  return size_sweep(random, -1, [&](int64_t length) {
    return Shape{spare_size(1, 140, length, random), length};
  });
}

Problems strided_length_sweep(Random& random) {
  return size_sweep(random, 1, [&](int64_t length) {
    const int64_t inner = spare_size(2, 140, length, random);
    return Shape{spare_size(1, 2, length * inner, random), length, inner};
  });
}

Problems line_count_sweep(Random& random) {
  return size_sweep(random, 1, [&](int64_t lines) {
    return Shape{lines, spare_size(2, 140, lines, random)};
  });
}

Problems inner_size_sweep(Random& random) {
  return size_sweep(random, -2, [&](int64_t inner) {
    const int64_t length = spare_size(2, 140, inner, random);
    return Shape{spare_size(1, 3, length * inner, random), length, inner};
  });
}

Problems pattern_sweep(Random& random) {
  Problems problems;
  for (int pattern = 0; pattern < pattern_count(); ++pattern) {
    for (const winnow_dtype dtype : kAllTypes) {
      for (int i = random.scaled(1); i > 0; --i) {
        const Shape shapes[] = {{random.between(65, 150), random.size_between(2, 40)},
                                {3, random.between(41, 1200)},
                                {1, random.between(1200, 20'000)},
                                {1, random.size_between(2, 300), random.between(65, 100)}};
        for (const Shape& shape : shapes) {
          problems.push_back({dtype, shape, 1, pattern, Layout::dense});
        }
      }
    }
  }
  return problems;
}

Problems random_problems(Random& random) {
  Problems problems;
  for (int i = random.scaled(3000); i > 0; --i) {
    const int rank = static_cast<int>(random.between(0, random.one_in(2) ? 4 : WINNOW_MAX_RANK));
    const int axes = std::max(rank, 1);
    problems.push_back({random.pick(kAllTypes), random_shape(random, rank, 20'000),
                        random.between(-axes, axes - 1), random_pattern(random),
                        random.one_in(5) ? Layout::dense : strided_layout(random)});
  }
  return problems;
}

Case case_of(const std::string& op, const Problem& problem, Random& random) {
  Case test{.op = op,
            .note = std::string("pattern ") + pattern_name(problem.pattern),
            .seed = random.bits()};
  if (problem.axis != -1 || random.one_in(2)) test.attributes.emplace_back("axis", problem.axis);
  test.inputs.emplace_back(
      patterned(problem.dtype, problem.shape, problem.axis, problem.pattern, random),
      problem.layout, random);
  return test;
}

void vary_choice(Case& test, const char* name, std::initializer_list<const char*> choices,
                 Random& random) {
  if (!random.one_in(4)) test.attributes.emplace_back(name, std::string(random.pick(choices)));
}

void vary_flag(Case& test, const char* name, Random& random) {
  if (!random.one_in(4)) test.attributes.emplace_back(name, random.one_in(2));
}

void vary_index_type(Case& test, int64_t length, Random& random) {
  vary_choice(test, "index_type",
              {"int64", "int32", length <= 65'536 ? "uint16" : "int32",
               length <= 256 ? "uint8" : "int64", "float32"},
              random);
}

void give_parameter(Case& test, const char* name, size_t index, int64_t value, Random& random) {
  if (random.one_in(2)) {
    test.attributes.emplace_back(name, value);
    return;
  }
  if (random.one_in(2)) test.attributes.emplace_back(name, value + 1);
  const winnow_dtype dtype = integer_type_holding({value}, random);
  set_input(test, index, integers(dtype, Shape(random.up_to(1), 1), {value}));
}

void give_real(Case& test, const char* name, size_t index, double value, Random& random) {
  if (random.one_in(2)) {
    test.attributes.emplace_back(name, value);
    return;
  }
  test.inputs.resize(std::max(test.inputs.size(), index + 1));
  test.inputs[index] = reals(WINNOW_FLOAT64, {1}, {value});
}

void give_list(Case& test, const char* name, size_t index, const Shape& values, Random& random) {
  if (random.one_in(2)) {
    test.attributes.emplace_back(name, values);
    return;
  }
  if (random.one_in(2)) test.attributes.emplace_back(name, Shape{3, 1});
  const winnow_dtype dtype = integer_type_holding(values, random);
  const Layout layout = random.pick({Layout::dense, Layout::stepped, Layout::reversed});
  set_input(test, index, {integers(dtype, {std::ssize(values)}, values), layout, random});
}

void check_each(Problems (*sweep)(Random&), CaseMaker make) {
  Random random;
  for (const Problem& problem : sweep(random)) check(make(problem, random));
}

void check_threaded(int64_t elements, CaseMaker make) {
  Random random;
  for (const winnow_dtype dtype : types_for(elements, random)) {
    for (int i = random.scaled(1); i > 0; --i) {
      // Narrow types go faster, so it takes more of them.
      const int64_t most = winnow_dtype_size(dtype) <= 2 ? 2 * elements : elements;
      const int64_t total = most + random.between(0, most / 8);
      const int64_t few = random.between(2, 5);
      const int64_t some = random.size_between(2, 40);
      const int64_t many = random.between(100, 3000);
      const Shape shapes[] = {{total / some, some},
                              {total / many, many},
                              {few, total / few},
                              {1, total},
                              {1, total / few, few},
                              {1, some, total / some},
                              {few, many, total / few / many + 1}};
      for (const Shape& shape : shapes) {
        Case test = make(problem_of(random, dtype, shape, 1), random);
        test.every_pair = true;
        check(test);
      }
    }
  }
}

void check_changing_inputs(CaseMaker make) {
  Random random;
  for (int i = random.scaled(30); i > 0; --i) {
    std::vector<Case> tests;
    Problem problem = problem_of(random, WINNOW_FLOAT32, {3, 50, 2}, random.between(0, 2));
    for (int run = 0; run < 16; ++run) {
      // What stays the same is what a session may remember.
      if (random.one_in(4)) problem.dtype = random.pick(kAllTypes);
      if (random.one_in(3)) problem.shape = random_shape(random, 3, 20'000);
      if (random.one_in(3)) problem.layout = random_layout(random);
      problem.pattern = random_pattern(random);
      tests.push_back(make(problem, random));
    }
    check_in_one_session(tests);
  }
}

}  // namespace winnow::test
