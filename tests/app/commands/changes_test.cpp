// Tests how the commands handle changed programs, changed flags, and times in a time zone.
#include <algorithm>
#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fcntl.h>
#include <unistd.h>

#include <millrace/app/cli/command_line.hpp>
#include <millrace/app/worker/service.hpp>

#include "app/commands/stats.hpp"

namespace changes {
namespace {

namespace mr = millrace;
using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;

std::vector<const char*> arguments_of(const Lines& words) {
  std::vector<const char*> arguments{"program"};
  for (const std::string& word : words) arguments.push_back(word.c_str());
  return arguments;
}

mr::detail::Settings settings_of(const Lines& words) {
  return mr::detail::read_command_line({}, arguments_of(words)).value();
}

std::string from_in(const std::string& zone, const std::string& text) {
  return mr::to_string(settings_of({"replay", "--from", text, "--time-zone", zone}).plan.from);
}

// Two topics with a record each, and the versions of a program that reads them.
struct TwoTopics {
  enum class Version { apart, joined, repartitioned };

  TwoTopics() {
    cluster.produce(left, {{"k", "l"}});
    cluster.produce(right, {{"k", "r"}});
  }

  [[nodiscard]] mr::Topology topology(Version version) const {
    mr::Topology built;
    const mr::SourceOptions<std::string> options{.max_delay = 1h, .idle_timeout = mr::never};
    const auto lefts = built.stream<std::string>(left, options);
    auto rights = built.stream<std::string>(right, options);
    if (version == Version::apart) {
      lefts.to(out);
      rights.to(out);
      return built;
    }
    if (version == Version::repartitioned) rights = rights.repartition("by-key");
    lefts.join("pairs", rights, mr::within(1h), std::plus()).to(out);
    return built;
  }

  [[nodiscard]] Lines flags() const {
    return {"--brokers", cluster.settings.brokers, "--app-id", app_id, "--state-dir", state.path()};
  }

  void run_until(Version version, const Lines& results) {
    const mr::Service service(topology(version), {.flags = flags()});
    REQUIRE(eventually([&] {
      return cluster.values(out) == results && cluster.group_offset(app_id, left) == 1 &&
             cluster.group_offset(app_id, right) == 1;
    }));
  }

  [[nodiscard]] Outcome command(Version version, const Lines& words) const {
    const Lines all = words + flags();
    const std::vector<const char*> arguments = arguments_of(all);
    const std::filesystem::path errors = state.path() / "errors";
    const int file = ::open(errors.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    const int console = ::dup(STDERR_FILENO);
    REQUIRE(file >= 0);
    REQUIRE(console >= 0);
    ::dup2(file, STDERR_FILENO);
    const int status = mr::main(topology(version), static_cast<int>(arguments.size()), arguments.data());
    ::dup2(console, STDERR_FILENO);
    ::close(console);
    ::close(file);
    return {.status = status, .err = read_file(errors)};
  }

  Cluster cluster;
  mr::detail::TemporaryDirectory state;
  std::string left = cluster.create("left", 1);
  std::string right = cluster.create("right", 1);
  std::string out = cluster.create("out", 1);
  std::string app_id = cluster.name("app");
};

}  // namespace

TEST_CASE("A program that reads a topic in other tasks is refused with that cause, and can reset the application") {
  using enum TwoTopics::Version;
  const auto [before, after] = GENERATE(std::pair(joined, repartitioned), std::pair(apart, joined));
  TwoTopics app;
  const Lines first = before == apart ? Lines{"l", "r"} : Lines{"lr"};
  app.run_until(before, first);
  for (const char* verb : {"check", "run"}) {
    const Outcome refused = app.command(after, {verb});
    CHECK(refused.status == 1);
    CHECK_THAT(refused.err, ContainsSubstring("a repartition, a join or a merge") && ContainsSubstring("reset") &&
                                !ContainsSubstring("another program"));
  }
  const Outcome reset = app.command(after, {"reset", "--yes"});
  CAPTURE(reset.err);
  REQUIRE(reset.status == 0);
  CHECK(app.command(after, {"check"}).status == 0);
  app.run_until(after, sorted(first + Lines{"lr"}));
}

TEST_CASE("window_stats refuses state that was built from other fields") {
  Stats stats;
  stats.put("A", 1);
  Process worker(stats.worker());
  REQUIRE(eventually([&] { return stats.cluster.group_offset(stats.app_id, stats.source) == 1; }));
  CHECK(worker.stop(SIGTERM) == 0);
  CHECK(run(stats.tool("check")).status == 0);

  const auto with = [&](const std::string& verb, const std::string& flag) {
    Lines words = stats.tool(verb);
    if (const auto given = std::ranges::find(words, flag); given != words.end()) words.erase(given, given + 2);
    return run(words + Lines{flag, "other"});
  };
  for (const std::string flag : {"--key-field", "--value-field", "--time-field", "--id-field"}) {
    const Outcome refused = with("check", flag);
    CHECK(refused.status == 1);
    REQUIRE_THAT(refused.err, ContainsSubstring("was built with " + flag));
  }
  CHECK_THAT(with("run", "--key-field").err, ContainsSubstring("--key-field 'k', but the program now has 'other'"));
}

TEST_CASE("A range of dates in a zone gives that zone's days") {
  const Outcome outcome =
      run({"window_stats", "replay", "--input", "events=csv:-", "--time-field", "at", "--from", "2011-04-04", "--to",
           "2011-04-06", "--time-zone", "Europe/London", "--window", "days:Europe/London"},
          "at\n2011-04-03 23:30:00\n2011-04-04 00:30:00\n2011-04-05 23:30:00\n2011-04-06 00:30:00\n");
  const Lines days = split_lines(outcome.out);
  REQUIRE(days.size() == 2);
  CHECK_THAT(days[0], ContainsSubstring(R"("start":"2011-04-03T23:00:00.000Z")"));
  CHECK_THAT(days[1], ContainsSubstring(R"("start":"2011-04-04T23:00:00.000Z")"));
}

TEST_CASE("Each flag that takes a time reads one without an offset in --time-zone") {
  const Lines live{"--brokers", "unused", "--time-zone", "Asia/Kolkata"};
  CHECK(mr::to_string(settings_of(Lines{"check", "--start-from", "2026-04-10"} + live).start_from.time) ==
        "2026-04-09T18:30:00.000Z");
  CHECK(mr::to_string(settings_of(Lines{"reset", "--to", "2026-04-10T12:00"} + live).start_from.time) ==
        "2026-04-10T06:30:00.000Z");
  CHECK(from_in("Asia/Kolkata", "2026-04-10T12:00:00Z") == "2026-04-10T12:00:00.000Z");
  CHECK(from_in("Asia/Kolkata", "2026-04-10T12:00:00+02:00") == "2026-04-10T10:00:00.000Z");
  CHECK_THROWS_WITH(from_in("Asia/Nowhere", "2026-04-10"), ContainsSubstring("not a known zone"));
}

TEST_CASE("Where clocks change, a flag's date is its first instant, and a time that is not unique is refused") {
  CHECK(from_in("America/Sao_Paulo", "2018-11-04") == "2018-11-04T03:00:00.000Z");
  CHECK(from_in("America/Havana", "2024-11-03") == "2024-11-03T04:00:00.000Z");
  CHECK_THROWS_WITH(from_in("Europe/Berlin", "2024-10-27T02:30:00"),
                    ContainsSubstring("--from") && ContainsSubstring("repeat"));
  CHECK_THROWS_WITH(from_in("Europe/Berlin", "2024-03-31T02:30:00"), ContainsSubstring("skip"));
}

}  // namespace changes
