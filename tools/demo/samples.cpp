#include "samples.hpp"

#include <sstream>

#include "input_file.hpp"

namespace winnow::demo {

std::vector<std::string> read_lines(const std::string& path) {
  std::istringstream text{std::string(cli::as_text(cli::read_file(path)))};
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

}  // namespace winnow::demo
