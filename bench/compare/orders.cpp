#include "orders.hpp"

#include <iterator>
#include <random>

#include <fmt/compile.h>

#include "kafka.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t order_bytes = 241;
constexpr std::uint64_t customers = 10'000;
constexpr std::int64_t events_per_millisecond = 10;
constexpr std::chrono::milliseconds disorder = 1s;

// Just before a minute ends, so that even a short input has orders out of order across a window's edge.
constexpr Time first_time = std::chrono::sys_days(std::chrono::January / 6 / 2025) + 14h + 22min + 58s;

// The closing orders are for this many customers: enough to reach every partition, before and after a repartition.
constexpr std::uint64_t closing_customers = 64;

std::string customer_id(std::uint64_t number) { return fmt::format(FMT_COMPILE("cust-{}"), number); }

class OrderWriter {
 public:
  OrderWriter(const std::string& brokers, const std::string& topic)
      : writer_(make_config(brokers, {{"partitioner", "murmur2_random"},
                                      {"compression.type", "lz4"},
                                      {"enable.idempotence", "true"},
                                      {"linger.ms", "50"},
                                      {"message.timeout.ms", "60000"},
                                      {"delivery.report.only.error", "true"}}),
                topic) {}

  void write(const std::string& customer, Time time, std::int64_t cents) {
    format(customer, time, cents);
    writer_.write(customer, json_, time.time_since_epoch().count());
  }

  void finish() { writer_.finish(); }

 private:
  // The correlation id takes up the slack, so that every order is the same size.
  void format(const std::string& customer, Time time, std::int64_t cents) {
    constexpr std::string_view ending = R"("}})";
    ++written_;
    json_.clear();
    fmt::format_to(std::back_inserter(json_),
                   FMT_COMPILE(R"({{"id":"evt-{0}","type":"OrderPlaced","version":1,"occurred_at":"{1}",)"
                               R"("aggregate_id":"order-{0}","data":{{"customer_id":"{2}","total_cents":{3},)"
                               R"("currency":"BRL"}},"metadata":{{"correlation_id":"req-{0:x})"),
                   written_, format_time(time), customer, cents);
    json_.resize(order_bytes - ending.size(), '0');
    json_ += ending;
  }

  Writer writer_;
  std::int64_t written_ = 0;
  std::string json_;
};

}  // namespace

Input produce_orders(const std::string& brokers, const std::string& topic, std::int64_t events, std::uint64_t seed) {
  create_topic(brokers, topic);
  Input input{.topic = topic, .events = events};
  OrderWriter writer(brokers, topic);
  std::mt19937_64 random(seed);
  const auto clock_at = [](std::int64_t event) { return first_time + 1ms * (event / events_per_millisecond); };

  for (std::int64_t event = 0; event < events; ++event) {
    const auto customer = customer_id(random() % customers);
    const auto time = clock_at(event) - 1ms * static_cast<std::int64_t>(random() % disorder.count());
    const auto cents = static_cast<std::int64_t>(100 + random() % 50'000);
    writer.write(customer, time, cents);
    input.model.add(customer, time, cents);
  }
  for (std::uint64_t number = 0; number < closing_customers; ++number) {
    writer.write(customer_id(number), clock_at(events) + 1h, 1);
    input.model.add_closing(customer_id(number), clock_at(events) + 1h, 1);
  }
  writer.finish();
  return input;
}

}  // namespace compare
