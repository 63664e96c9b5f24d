// The least that the keyed job can cost with librdkafka's consumer. It consumes, decodes and updates a hash map, with
// no output and no durability. At the end of the topic it prints a checksum of its totals. It then waits for SIGTERM,
// so that the driver can measure the process.

#include <array>
#include <bitset>
#include <csignal>
#include <cstdio>
#include <span>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/format.h>
#include <simdjson.h>

#include "kafka.hpp"
#include "totals.hpp"

namespace compare {
namespace {

class Aggregator {
 public:
  void add(const rd_kafka_message_t& message) {
    // simdjson reads a little past the end of its input. A fetch buffer has no such padding, so the value is copied.
    json_.reserve(message.len + simdjson::SIMDJSON_PADDING);
    json_.assign(value_of(message));
    simdjson::ondemand::document order = parser_.iterate(json_.data(), json_.size(), json_.capacity());
    simdjson::ondemand::object data = order["data"];
    const std::string_view customer = data["customer_id"];
    const std::int64_t cents = data["total_cents"];

    const Time time(std::chrono::milliseconds(rd_kafka_message_timestamp(&message, nullptr)));
    totals_[{std::string(customer), std::chrono::floor<std::chrono::minutes>(time).time_since_epoch().count()}] +=
        {1, cents};
  }

  [[nodiscard]] std::size_t checksum() const {
    std::size_t sum = 0;
    for (const auto& [window, totals] : totals_) {
      sum += fingerprint(window.first, Minute(std::chrono::minutes(window.second)), totals);
    }
    return sum;
  }

 private:
  simdjson::ondemand::parser parser_;
  std::string json_;
  boost::unordered_flat_map<std::pair<std::string, std::int64_t>, Totals> totals_;
};

std::size_t aggregate_topic(const std::string& brokers, const std::string& topic) {
  const auto consumer = read_topic(brokers, topic);
  const Queue queue(rd_kafka_queue_get_consumer(consumer.get()));
  Aggregator aggregator;
  std::array<rd_kafka_message_t*, 1000> batch{};
  for (std::bitset<partitions> ended; !ended.all();) {
    const auto count = rd_kafka_consume_batch_queue(queue.get(), 100, batch.data(), batch.size());
    if (count < 0) require(rd_kafka_last_error(), "read " + topic);
    for (auto* handle : std::span(batch).first(count)) {
      const Message message(handle);
      if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        aggregator.add(*message);
      } else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        ended.set(message->partition);
      } else {
        require(message->err, "read " + topic);
      }
    }
  }
  return aggregator.checksum();
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: bare_loop BROKERS TOPIC");
  const auto checksum = compare::aggregate_topic(argv[1], argv[2]);

  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  sigprocmask(SIG_BLOCK, &stop, nullptr);
  fmt::print("{}\n", checksum);
  std::fflush(stdout);
  sigwaitinfo(&stop, nullptr);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bare_loop: %s\n", error.what());
  return 1;
}
