// Names a photograph, and finds its subject, from a classifier's scores at each position.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "npy.hpp"
#include "samples.hpp"

namespace winnow::demo {
namespace {

// Each position's best class and its score, as [row, column].
struct LabelMap {
  const Tensor& labels;
  const Tensor& strengths;
  const std::vector<std::string>& classes;
};

// `coordinates` holds the positions' rows, then their columns.
void print_positions(const char* heading, const Tensor& coordinates, const LabelMap& map) {
  std::printf("\n%s\n", heading);
  const std::size_t count = coordinates.size() / 2;
  for (std::size_t i = 0; i < count; ++i) {
    const auto row = static_cast<int>(coordinates.data<std::int64_t>()[i]);
    const auto column = static_cast<int>(coordinates.data<std::int64_t>()[count + i]);
    const std::int64_t place = row * map.labels.shape()[1] + column;
    std::printf("  row %d, column %2d: %5.1f for %s\n", row, column,
                map.strengths.data<float>()[place],
                map.classes.at(map.labels.data<std::int64_t>()[place]).c_str());
  }
}

// A cell is two characters wide, which makes it about square.
void draw_mask(const float* mask, int rows, int columns) {
  std::printf("    ");
  for (int column = 0; column < columns; column += 2) std::printf(column ? "%4d" : "%2d", column);
  for (int row = 0; row < rows; ++row) {
    std::printf("\n%3d ", row);
    for (int column = 0; column < columns; ++column) {
      std::fputs(mask[row * columns + column] != 0 ? "##" : " .", stdout);
    }
  }
  std::printf("\n");
}

}  // namespace

void show_photograph(const Context& context, const Graph& graph, const std::string& folder) {
  const npy::Array scores = npy::read(folder + "scores.npy");
  const std::vector<std::string> classes = read_lines(folder + "classes.txt");

  Session session(context, graph,
                  {"labels", "strengths", "strongest", "weakest", "winner", "masks"});
  const std::vector<Tensor>& results = session.run({Tensor(scores.view())});
  const LabelMap map{results[0], results[1], classes};
  const Tensor& strongest = results[2];
  const Tensor& weakest = results[3];
  const std::int64_t winner = *results[4].data<std::int64_t>();
  const auto rows = static_cast<int>(map.labels.shape()[0]);
  const auto columns = static_cast<int>(map.labels.shape()[1]);
  const float* mask = results[5].data<float>() + winner * rows * columns;

  std::printf("ResNet-18 scored %zu classes at each of %d x %d positions of a photograph.\n",
              classes.size(), rows, columns);
  std::printf("Compare with tools/demo/samples/photograph/photograph.jpg.\n\n");
  std::printf("ArgMax labels each position, and Mode takes the vote:\n");
  std::printf("  %s, at %td of %d positions\n\n", classes.at(winner).c_str(),
              std::count(mask, mask + map.labels.size(), 1.0F), rows * columns);
  std::printf("OneHot gives that label's mask:\n");
  draw_mask(mask, rows, columns);
  print_positions("TopK and UnravelIndex locate the strongest positions:", strongest, map);
  print_positions("ArgMin finds the weakest:", weakest, map);
}

}  // namespace winnow::demo
