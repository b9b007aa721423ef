// Short ways to call the library, for tests of the interface rather than of an operator.
#pragma once

#include "support/arrays.hpp"
#include "support/errors.hpp"
#include "support/guarded_memory.hpp"

namespace winnow::test {

// They point into the arrays. An array without a type is an input left out.
std::vector<winnow_tensor> tensors_of(const Arrays& arrays);

// Copies of the outputs.
Arrays run(Session& session, const Arrays& inputs, const winnow_run_options& options = {});

// Runs into the given outputs.
void run_into(Session& session, const std::vector<winnow_tensor>& inputs,
              std::vector<winnow_output>& outputs, const winnow_run_options& options = {});

// As "float32 [2, 3]", and "none ?" for a tensor of unknown rank.
using Texts = std::vector<std::string>;
Texts inferred(Session& session, const std::vector<winnow_tensor>& inputs);

// Finds the two highest cells of the float32 [rows, 3] input "map". The outputs are their values,
// "peaks", and their coordinates, "where".
Builder peaks_builder(const Context& context);
Array peaks_input();
Arrays peaks_outputs();

std::vector<uint8_t> bytes_of(const Graph& graph);

}  // namespace winnow::test

namespace doctest {

template <>
struct StringMaker<winnow::test::Array> {
  static String convert(const winnow::test::Array& array);
};

template <class Item>
struct StringMaker<std::vector<Item>> {
  static String convert(const std::vector<Item>& items) {
    String text = "(";
    for (const Item& item : items) text += (text.size() > 1 ? "; " : "") + toString(item);
    return text + ")";
  }
};

}  // namespace doctest
