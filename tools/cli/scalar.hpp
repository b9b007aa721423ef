// A number on the command line, as a tensor of rank 0.
#pragma once

#include <optional>
#include <string_view>

#include "npy.hpp"

namespace winnow::cli {

// An int64 if the text is one, else a float64. Nothing if it is no number.
std::optional<npy::Array> parse_scalar(std::string_view text);

// A float type may round the number. Nothing if another type can't hold it. WINNOW_NONE keeps it.
std::optional<npy::Array> scalar_as(const npy::Array& number, winnow_dtype dtype);

}  // namespace winnow::cli
