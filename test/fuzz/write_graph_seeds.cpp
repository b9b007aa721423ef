// Writes a few .wnn files for each operator into the folder given, for the fuzzer to start from.
#include <filesystem>
#include <fstream>

#include "generated/graph_case.hpp"

int main(int argument_count, char** arguments) {
  using namespace winnow::test;
  if (argument_count != 2) return 2;
  const winnow::Context context(1);
  Random random(1);
  for (const winnow_op_info* op : context.ops()) {
    for (int number = 0; number < 8; ++number) {
      const std::vector<uint8_t> bytes = random_bytes(random);
      Choices choices(bytes);
      GraphCase drafted(context, 24);
      if (number % 4 == 3) drafted.add_node(*choices.pick(context.ops()), choices);
      if (!drafted.add_node(*op, choices)) continue;
      const winnow::Graph graph = drafted.build(context);
      std::ofstream file(std::filesystem::path(arguments[1]) / (op->type + std::to_string(number)),
                         std::ios::binary);
      file.write(static_cast<const char*>(graph.info().bytes),
                 static_cast<std::streamsize>(graph.info().byte_count));
      if (!file.flush()) return 1;
    }
  }
}
