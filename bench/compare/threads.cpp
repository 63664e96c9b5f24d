// Times a replay of a file on one thread and on several. docs/benchmark-method.md has the method.

#include <cstdio>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "file_replay.hpp"
#include "measurements.hpp"

namespace compare {
namespace {

namespace fs = std::filesystem;

int run(int argc, char** argv) {
  Shape shape;
  int threads = 2;
  int runs = 9;
  fs::path directory;
  CLI::App app("Times a replay of a file of orders on one thread and on several.", "./run bench threads");
  app.option_defaults()->always_capture_default();
  app.add_option("--events", shape.events, "Orders in the file")->check(CLI::Range(1'000, 100'000'000));
  app.add_option("--threads", threads, "How many to compare with one")->check(CLI::Range(2, 256));
  app.add_option("--runs", runs, "How many times to measure each")->check(CLI::Range(1, 100));
  const auto* check_only = app.add_flag("--check", "Only check the results, on a tiny input");
  app.add_option("--directory", directory)->group("");
  const auto* parse_only = app.add_flag("--parse-only")->group("");
  CLI11_PARSE(app, argc, argv);
  if (!parse_only->empty()) return 0;
  if (!check_only->empty()) {
    shape.events = 50'000;
    runs = 1;
  }

  const fs::path input = directory / "orders.jsonl";
  const Results expected = write_orders(shape, input);
  Series one;
  Series several;
  for (int run = 0; run < runs; ++run) {
    one.push_back(seconds_to_replay(input, {"--threads", "1"}, expected));
    several.push_back(seconds_to_replay(input, {"--threads", std::to_string(threads)}, expected));
  }
  fmt::print(stderr, "Replays on 1 and {} threads equal the model\n", threads);
  if (!check_only->empty()) return 0;
  fmt::print("1 thread: {} s\n{} threads: {} s\nratio: {}\n", median_and_range(one, 2), threads,
             median_and_range(several, 2), median_and_range(ratios(one, several), 2));
  return 0;
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) try { return compare::run(argc, argv); } catch (const std::exception& error) {
  std::fprintf(stderr, "failed: %s\n", error.what());
  return 1;
}
