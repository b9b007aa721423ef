// Lists of inputs for operators that work along an axis.
#pragma once

#include "support/check.hpp"
#include "support/patterns.hpp"

namespace winnow::test {

struct Problem {
  winnow_dtype dtype;
  Shape shape;
  int64_t axis;
  int pattern;
  Layout layout;

  int64_t length() const { return reference::Lines(shape, axis).length; }
};

using Problems = std::vector<Problem>;

// Every size up to 300, then those around each power of two up to `most`, and around the sizes
// half-way between: each as often as WINNOW_TEST_SCALE says.
std::vector<int64_t> edge_sizes(Random& random, int64_t most = 1 << 17);

// With about `elements` at most. Now and then it is empty.
Shape random_shape(Random& random, int rank, int64_t elements);

// Dense two times in three, with a random pattern.
Problem problem_of(Random& random, winnow_dtype dtype, const Shape& shape, int64_t axis);

// With the tensor seen as outer x axis x inner, these take one size through edge_sizes.
Problems row_length_sweep(Random& random);
Problems strided_length_sweep(Random& random);
Problems line_count_sweep(Random& random);
Problems inner_size_sweep(Random& random);
// Every pattern in every type, in short rows, in long rows and across planes.
Problems pattern_sweep(Random& random);
// Any rank, axis and layout.
Problems random_problems(Random& random);

// The problem's input and its axis.
Case case_of(const std::string& op, const Problem& problem, Random& random);

// Sets the attribute to one of the choices, or leaves it to its default.
void vary_choice(Case& test, const char* name, std::initializer_list<const char*> choices,
                 Random& random);
void vary_flag(Case& test, const char* name, Random& random);
// Among the types that hold every index below `length`.
void vary_index_type(Case& test, int64_t length, Random& random);
// Gives a parameter as an attribute, as the input at `index`, or as an input that overrides a wrong
// attribute.
void give_parameter(Case& test, const char* name, size_t index, int64_t value, Random& random);
void give_real(Case& test, const char* name, size_t index, double value, Random& random);
void give_list(Case& test, const char* name, size_t index, const Shape& values, Random& random);

using CaseMaker = Case (*)(const Problem&, Random&);
void check_each(Problems (*sweep)(Random&), CaseMaker make);
// `elements` must be enough for the operator to share the work out. The shapes are many rows, a few
// rows, one row, one strided line, and planes.
void check_threaded(int64_t elements, CaseMaker make);
// Sessions whose input changes its type, shape and strides from run to run.
void check_changing_inputs(CaseMaker make);

}  // namespace winnow::test

// The tests that every operator along an axis gets.
#define WINNOW_AXIS_SWEEPS(name, make, threaded_elements)                                        \
  TEST_CASE(name ": every row length") { check_each(row_length_sweep, make); }                   \
  TEST_CASE(name ": every length of a strided axis") { check_each(strided_length_sweep, make); } \
  TEST_CASE(name ": every number of rows") { check_each(line_count_sweep, make); }               \
  TEST_CASE(name ": every inner size") { check_each(inner_size_sweep, make); }                   \
  TEST_CASE(name ": every pattern in every type") { check_each(pattern_sweep, make); }           \
  TEST_CASE(name ": random ranks and strides") { check_each(random_problems, make); }            \
  TEST_CASE(name ": work that threads share") { check_threaded(threaded_elements, make); }       \
  TEST_CASE(name ": one session with changing inputs") { check_changing_inputs(make); }
