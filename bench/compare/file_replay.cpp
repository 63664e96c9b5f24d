#include "file_replay.hpp"

#include <fstream>

#include "process.hpp"

namespace compare {

namespace fs = std::filesystem;

Results write_orders(const Shape& shape, const fs::path& path, const TakeOrder& also) {
  Results expected;
  std::ofstream file(path);
  generate(
      shape,
      [&](const std::string& customer, const std::string& json, Time time) {
        file << json << '\n';
        if (also) also(customer, json, time);
      },
      [&](std::string_view /*key*/, std::string_view value) { expected.add("", value); });
  if (!file.flush()) throw std::runtime_error("could not write " + path.string());
  return expected;
}

double seconds_to_replay(const fs::path& input, const std::vector<std::string>& flags, const Results& expected) {
  const fs::path directory = input.parent_path() / "replay";
  std::vector<std::string> command{fs::read_symlink("/proc/self/exe").parent_path() / "yardstick",
                                   "replay",
                                   "--input",
                                   "orders=" + input.string(),
                                   "--output",
                                   "totals=jsonl:-"};
  command.insert(command.end(), flags.begin(), flags.end());
  const auto began = std::chrono::steady_clock::now();
  Process(command, directory, std::nullopt).finish();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;

  Check check(expected, Check::Kind::every_record);
  std::ifstream results(directory / "stdout");
  for (std::string line; std::getline(results, line);) check.take("", line);
  check.require_complete();
  return took.count();
}

}  // namespace compare
