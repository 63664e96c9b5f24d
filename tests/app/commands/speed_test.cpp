// Tests replays on several threads, and the bench command. Nothing here is timed.
#include <algorithm>
#include <csignal>
#include <fstream>
#include <sstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>
#include <sys/stat.h>

#include "support/process.hpp"

using Catch::Matchers::ContainsSubstring;
using millrace::detail::TemporaryDirectory;

namespace {

const Lines question{"--time-field", "at",       "--key-field", "user",        "--value-field",
                     "amount",       "--window", "tumbling:1s", "--max-delay", "100ms"};
const Lines replay = Lines{"window_stats", "replay"} + question;
constexpr int record_count = 20'000;

// Every 97th event is late, and the event at index `bad` has no valid number.
std::string events(const std::string& format, int bad = -1) {
  std::string text = format == "csv" ? "at,user,amount\n" : "";
  for (int number = 0; number < record_count; ++number) {
    const std::int64_t time = 1'775'831'000'000 + number * 7LL - (number % 97 == 0 ? 5000 : 0);
    const std::string amount = number == bad ? R"("lots")" : std::to_string(number);
    const std::string value = fmt::format(R"({{"at":{},"user":"u{}","amount":{}}})", time, number % 13, amount);
    if (format == "csv") {
      text += fmt::format("{},\"u\"\"\n{}\",{}\n", time, number % 13, amount);
    } else if (format == "records") {
      text += fmt::format(R"({{"key":"k","value":{},"headers":{{"trace":"t{}"}}}})", value, number) + '\n';
    } else {
      text += value + '\n';
    }
  }
  return text;
}

// Timing decides how the lines of two topics alternate, but not the order within each.
Lines by_topic(const std::string& out) {
  std::istringstream text(out);
  Lines lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  std::ranges::stable_partition(lines,
                                [](const std::string& line) { return line.find("stats-late") == std::string::npos; });
  return lines;
}

std::string without_timing(const std::string& log) {
  const std::size_t summary = log.rfind("read ");
  return log.substr(summary, log.find(" in ", summary) - summary);
}

}  // namespace

TEST_CASE("A replay on more threads writes the same bytes as on one") {
  const std::string format = GENERATE("jsonl", "csv", "records");
  CAPTURE(format);
  const TemporaryDirectory directory;
  Lines command = replay;
  for (const char* name : {"first", "second"}) {
    write_file(directory.path() / name, events(format));
    command = command + Lines{"--input", fmt::format("events={}:{}", format, (directory.path() / name).string())};
  }

  const Outcome one = run(command);
  REQUIRE(one.status == 0);
  REQUIRE_THAT(one.out, ContainsSubstring("stats-late"));
  for (const Lines& flags : {Lines{"--threads", "2"}, Lines{"--threads", "16", "--memory", "32MiB"}}) {
    const Outcome more = run(command + flags);
    CHECK(more.status == 0);
    CHECK((by_topic(more.out) == by_topic(one.out)));
    CHECK(without_timing(more.err) == without_timing(one.err));
  }
}

TEST_CASE("A replay on more threads stops at the same bad record, or skips it") {
  const Lines command = replay + Lines{"--input", "events=jsonl:-", "--threads", "3"};
  const std::string input = events("jsonl", 12'345);

  const Outcome stopped = run(command, input);
  CHECK(stopped.status == 1);
  CHECK_THAT(stopped.err, ContainsSubstring("line 12346") && ContainsSubstring("amount"));

  const Outcome skipped = run(command + Lines{"--on-bad-record", "skip"}, input);
  CHECK(skipped.status == 0);
  CHECK_THAT(skipped.err, ContainsSubstring("read 20000,") && ContainsSubstring("bad 1 "));
}

TEST_CASE("A replay on more threads refuses a file that is not text") {
  const Outcome outcome = run(replay + Lines{"--input", "events=jsonl:-", "--threads", "2"}, "\x1F\x8B\x08 packed");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, ContainsSubstring("gzip"));
}

TEST_CASE("bench does a replay's work, and prints a line for each operator in place of results") {
  const Lines input{"--input", "events=jsonl:-"};
  const Lines bench = Lines{"window_stats", "bench"} + question + input;
  const Outcome measured = run(bench, events("jsonl"));
  REQUIRE(measured.status == 0);
  CHECK(without_timing(measured.err) == without_timing(run(replay + input, events("jsonl")).err));
  CHECK_THAT(measured.out, ContainsSubstring("events") && ContainsSubstring("stats-late") &&
                               ContainsSubstring("100.0%      in all") && ContainsSubstring("events per CPU-second") &&
                               !ContainsSubstring("\"topic\""));

  for (const char* useless : {"", "{}\n"}) {
    const Outcome refused = run(bench + Lines{"--on-bad-record", "skip"}, useless);
    CHECK(refused.status == 1);
    CHECK_THAT(refused.err, ContainsSubstring("nothing to measure"));
  }
}

TEST_CASE("A bench that is interrupted before any good record says so, and blames no input") {
  const TemporaryDirectory directory;
  const std::string pipe = directory.path() / "pipe.jsonl";
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  Process bench({"orders_per_minute", "bench", "--on-bad-record", "skip", "--input", "orders=" + pipe});
  std::ofstream writer(pipe);
  writer << R"({"id":"no order"})" << '\n' << std::flush;
  REQUIRE(bench.says("skipped bad record"));
  CHECK(bench.stop(SIGINT) == 130);
  CHECK_THAT(bench.err(), ContainsSubstring("interrupted") && !ContainsSubstring("error:"));
}

TEST_CASE("A command whose report cannot be written fails") {
  const std::string path = program_path("orders_per_minute");
  const Outcome outcome = run({"/bin/sh", "-c", R"("$0" describe >/dev/full)", path});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, ContainsSubstring("cannot write standard output: No space"));
}
