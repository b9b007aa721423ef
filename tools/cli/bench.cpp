#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <numeric>

#include "commands.hpp"
#include "graph_file.hpp"
#include "operands.hpp"
#include "text.hpp"

namespace winnow::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Nanoseconds = std::chrono::duration<double, std::nano>;

constexpr auto kWarmUpTime = std::chrono::milliseconds(50);
constexpr auto kMeasuringTime = std::chrono::seconds(1);
constexpr std::size_t kFewestRuns = 5;
constexpr std::size_t kMostRuns = 100'000;

// Times in nanoseconds, one for each run.
struct Samples {
  std::vector<double> whole_runs;
  // By key_of, since a run may change the session's nodes and their places.
  std::map<std::vector<std::string>, std::vector<double>> nodes;
};

std::vector<std::string> key_of(const winnow_node_info& node) {
  std::vector<std::string> key(node.outputs, node.outputs + node.output_count);
  key.emplace_back(node.type);
  return key;
}

// Timing the nodes slows a run, so whole runs are timed apart, in turn with those.
void measure_once(Session& session, const std::vector<Tensor>& inputs, Samples& samples) {
  const auto start = Clock::now();
  session.run(inputs);
  samples.whole_runs.push_back(Nanoseconds(Clock::now() - start).count());

  winnow_run_options options{sizeof options};
  options.time_nodes = 1;
  session.run(inputs, &options);
  const winnow_session_info& info = session.info();
  for (std::size_t i = 0; i < info.node_count; ++i) {
    samples.nodes[key_of(*info.nodes[i])].push_back(
        static_cast<double>(info.nodes[i]->nanoseconds));
  }
}

Samples measure(Session& session, const std::vector<Tensor>& inputs, std::size_t runs) {
  const auto warm = Clock::now() + kWarmUpTime;
  do {
    session.run(inputs);
  } while (Clock::now() < warm);

  const auto deadline = Clock::now() + kMeasuringTime;
  const auto is_enough = [&](std::size_t done) {
    if (runs != 0) return done == runs;
    return done == kMostRuns || (done >= kFewestRuns && Clock::now() >= deadline);
  };
  Samples samples;
  while (!is_enough(samples.whole_runs.size())) measure_once(session, inputs, samples);
  return samples;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::string format_microseconds(double nanoseconds) {
  char text[32];
  std::snprintf(text, sizeof text, "%11.2f", nanoseconds / 1000);
  return text;
}

std::string format_share(double part, double whole) {
  char text[32];
  std::snprintf(text, sizeof text, "%5.1f%%", whole > 0 ? 100 * part / whole : 0.0);
  return text;
}

std::string list_outputs(const winnow_node_info& node) {
  std::vector<std::string> names(node.outputs, node.outputs + node.output_count);
  std::erase(names, "");
  return join(names);
}

std::string report(const winnow_session_info& info, const Samples& samples) {
  std::vector<double> medians;
  for (const winnow_node_info* node : std::span(info.nodes, info.node_count)) {
    medians.push_back(median(samples.nodes.at(key_of(*node))));
  }
  const double sum = std::accumulate(medians.begin(), medians.end(), 0.0);

  Rows rows = {{"median (us)", " share", "operator", "outputs", "node"}};
  for (std::size_t i = 0; i < info.node_count; ++i) {
    const winnow_node_info& node = *info.nodes[i];
    rows.push_back({format_microseconds(medians[i]), format_share(medians[i], sum), node.type,
                    list_outputs(node), node.name != nullptr ? node.name : ""});
  }
  rows.push_back({format_microseconds(median(samples.whole_runs)), "", "whole run"});
  return format_table(rows);
}

}  // namespace

std::string bench_command(const Context& context, const Request& request) {
  const Graph graph = load_graph(context, request.subject);
  Session session = session_for(context, graph, request);
  const Operands operands(graph.info(), request);
  const Samples samples =
      measure(session, operands.inputs(), static_cast<std::size_t>(request.runs));
  return report(session.info(), samples) + "\n" +
         format_table({
             {"runs:", std::to_string(samples.whole_runs.size())},
             {"threads:",
              request.threads == 0 ? "one for each core" : std::to_string(request.threads)},
             {"vectors:", winnow_vector_target()},
             {"memory:", std::to_string(session.info().memory_bytes) + " bytes"},
         });
}

}  // namespace winnow::cli
