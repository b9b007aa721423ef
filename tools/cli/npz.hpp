// NumPy's .npz files, which are zip archives of .npy files.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "npy.hpp"

namespace winnow::npy {

// Is given the names of an archive's arrays, and returns the places of those that are wanted.
using Choice = std::function<std::vector<std::size_t>(const std::vector<std::string>&)>;

// Unpacks only the chosen arrays, and gives them in the order chosen. Together they may exceed the
// file's own size by `growth_limit` bytes. Throws std::runtime_error, with the path in its message.
std::vector<Array> read_archive(const std::string& path, std::uint64_t growth_limit,
                                const Choice& choose);

}  // namespace winnow::npy
