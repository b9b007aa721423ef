// Stands in for npz.cpp in a build without libzip.
#include <stdexcept>

#include "npz.hpp"

namespace winnow::npy {

std::vector<Array> read_archive(const std::string& path, std::uint64_t /*growth_limit*/,
                                const Choice& /*choose*/) {
  throw std::runtime_error(path + ": this build reads no .npz files, for want of libzip; unzip it");
}

}  // namespace winnow::npy
