#include <iterator>
#include <map>
#include <set>
#include <sstream>

#include "cluster/application.hpp"
#include "cluster/secure_broker.hpp"

namespace {

// The output of `kafka-consumer-groups --describe` for one group.
struct Described {
  Described(const Broker& broker, const std::string& group)
      : text(broker.tool("consumer.group.ConsumerGroupCommand", {"--describe", "--group", group}).out) {
    for (const std::string& line : split_lines(text)) {
      std::istringstream stream(line);
      // GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID
      const Lines cells{std::istream_iterator<std::string>(stream), {}};
      if (cells.size() != 9 || cells[0] != group) continue;
      lags[cells[1]].push_back(cells[5]);
      // A member subscribes only to the first input of its stage, so Kafka shows no member for a join's second.
      if (!cells[1].ends_with("-right-repartition")) clients.insert(cells[8]);
    }
  }

  [[nodiscard]] std::int64_t lag(const std::string& topic) const {
    std::int64_t sum = 0;
    for (const std::string& one : lags.at(topic)) sum += std::stoll(one);
    return sum;
  }

  std::string text;
  std::map<std::string, Lines> lags;
  std::set<std::string> clients;
};

}  // namespace

TEST_CASE("kafka-consumer-groups shows the workers and their true lag", "[secure][slow]") {
  const Broker& broker = SecureBroker::shared().broker;
  Application application(broker, broker.address());
  const std::string input = application.topic("payments");

  Process stopped(application.worker());
  application.require_progress(stopped);
  REQUIRE(stopped.stop(SIGTERM) == 0);
  const std::size_t summary = stopped.err().rfind("read ");
  REQUIRE(summary != std::string::npos);
  const std::int64_t read = std::stoll(stopped.err().substr(summary + 5));
  const auto written = static_cast<std::int64_t>(application.end_input());

  const Described behind(broker, application.app_id);
  INFO(behind.text);
  REQUIRE(written > read);
  CHECK(behind.lag(input) == written - read);
  CHECK(behind.clients == std::set<std::string>{"-"});

  const millrace::detail::TemporaryDirectory other_state;
  Process first(application.worker() + Lines{"-X", "client.id=first"});
  const Process second(application.command("run") + Lines{"--state-dir", other_state.path(), "-X", "client.id=second"});
  REQUIRE(application.completes());

  std::map<std::string, Lines> none{{input, Lines(chaos::partitions, "0")}};
  for (const char* store : {"shops", "visits", "chains", "rollups", "sql-best-shops-top", "sql-best-shops-windows",
                            "sql-large-pairs-join-left", "sql-large-pairs-join-right"}) {
    none[application.app_id + "-" + store + "-repartition"] = {"0", "0"};
  }
  const std::set<std::string> both{"first", "second"};
  std::optional<Described> level;
  eventually([&] {
    level.emplace(broker, application.app_id);
    return level->lags == none && level->clients == both;
  });
  INFO(level->text);
  CHECK(level->lags == none);
  CHECK(level->clients == both);
  application.require_exact_results(first);
}
