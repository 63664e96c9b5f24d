// Times a replay of a file on one thread and on several. docs/benchmark-method.md has the method.

#include <fmt/format.h>

#include "command_line.hpp"
#include "file_replay.hpp"
#include "measurements.hpp"

namespace compare {
namespace {

namespace fs = std::filesystem;

void run(CommandLine& command_line) {
  Shape shape;
  int threads = 2;
  int runs = 9;
  fs::path directory;
  bool check_only = false;
  command_line.add_option("--events", &shape.events, "Orders in the file").in_range(1'000, 100'000'000);
  command_line.add_option("--threads", &threads, "How many to compare with one").in_range(2, 256);
  command_line.add_runs(runs);
  command_line.add_modes(check_only);
  command_line.add_option("--directory", &directory).hidden();
  command_line.parse();
  if (check_only) {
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
  if (check_only) return;
  fmt::print("1 thread: {} s\n{} threads: {} s\nratio: {}\n", median_and_range(one, 2), threads,
             median_and_range(several, 2), median_and_range(ratios(one, several), 2));
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) {
  return compare::driver_main({.usage = "./run bench threads",
                               .about = "Times a replay of a file of orders on one thread and on several.",
                               .run = compare::run},
                              argc, argv);
}
