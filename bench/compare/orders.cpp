#include "orders.hpp"

#include <iterator>
#include <map>
#include <random>
#include <vector>

#include <fmt/compile.h>

#include "kafka.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t order_bytes = 241;
constexpr std::uint64_t customers = 10'000;
constexpr std::int64_t events_per_millisecond = 10;
constexpr std::chrono::milliseconds disorder = 1s;

// The input starts just before the end of a minute, so that even a short input has out-of-order records across the edge
// of a window.
constexpr Time first_time = std::chrono::sys_days(std::chrono::January / 6 / 2025) + 14h + 22min + 58s;

// The orders that close the windows are written for this many customers. That is enough to reach every partition, both
// before and after a repartition.
constexpr std::uint64_t closing_customers = 64;

Time clock_at(std::int64_t event) { return first_time + 1ms * (event / events_per_millisecond); }

std::chrono::milliseconds less_than(std::chrono::milliseconds limit, std::mt19937_64& random) {
  return 1ms * static_cast<std::int64_t>(random() % limit.count());
}

std::int64_t some_cents(std::mt19937_64& random) { return static_cast<std::int64_t>(100 + random() % 50'000); }

void expect_joined(Input& input, const std::string& order, std::int64_t cents, std::string_view with) {
  input.joined.add(order,
                   fmt::format(FMT_COMPILE(R"({{"order":"{}","total_cents":{},"with":"{}"}})"), order, cents, with));
}

class OrderWriter {
 public:
  enum class Key { customer, order };

  OrderWriter(const std::string& brokers, const std::string& topic, Key key = Key::customer)
      : writer_(create_input(brokers, topic)), key_(key) {}

  /// Returns the order's id.
  std::string write(const std::string& customer, Time time, std::int64_t cents) {
    format_order(++written_, customer, time, cents, json_);
    auto id = fmt::format(FMT_COMPILE("order-{}"), written_);
    writer_.write(key_ == Key::customer ? customer : id, json_, time.time_since_epoch().count());
    return id;
  }

  void finish() { writer_.finish(); }

 private:
  Writer writer_;
  Key key_;
  std::int64_t written_ = 0;
  std::string json_;
};

}  // namespace

std::string customer_id(std::uint64_t number) { return fmt::format(FMT_COMPILE("cust-{}"), number); }

// The correlation id is padded to give every order the same size.
void format_order(std::int64_t number, std::string_view customer, Time time, std::int64_t cents, std::string& json) {
  constexpr std::string_view ending = R"("}})";
  json.clear();
  fmt::format_to(std::back_inserter(json),
                 FMT_COMPILE(R"({{"id":"evt-{0}","type":"OrderPlaced","version":1,"occurred_at":"{1}",)"
                             R"("aggregate_id":"order-{0}","data":{{"customer_id":"{2}","total_cents":{3},)"
                             R"("currency":"BRL"}},"metadata":{{"correlation_id":"req-{0:x})"),
                 number, format_time(time), customer, cents);
  json.resize(order_bytes - ending.size(), '0');
  json += ending;
}

Input produce_orders(const std::string& brokers, const std::string& topic, std::int64_t events, std::uint64_t seed) {
  Input input{.topic = topic, .events = events};
  OrderWriter writer(brokers, topic);
  std::mt19937_64 random(seed);

  for (std::int64_t event = 0; event < events; ++event) {
    const std::uint64_t number = random() % customers;
    const auto customer = customer_id(number);
    const auto time = clock_at(event) - less_than(disorder, random);
    const auto cents = some_cents(random);
    writer.write(customer, time, cents);
    input.model.add(customer, time, cents);
    input.orders.push_back({number, time, cents});
  }
  for (std::uint64_t number = 0; number < closing_customers; ++number) {
    writer.write(customer_id(number), clock_at(events) + 1h, 1);
    input.model.add_closing(customer_id(number), clock_at(events) + 1h, 1);
  }
  writer.finish();
  return input;
}

// Rows have even times and orders have odd times, because Kafka Streams may process two records with the same time in
// either order.
Input produce_orders_and_customers(const std::string& brokers, const std::string& topic, std::int64_t events,
                                   std::uint64_t seed) {
  constexpr std::int64_t events_per_change = 10;
  Input input{.topic = topic, .events = events, .right_topic = topic + "-customers"};
  OrderWriter orders(brokers, topic);
  Writer rows = create_input(brokers, input.right_topic);
  std::mt19937_64 random(seed);
  const auto even = [](Time time) { return time - time.time_since_epoch() % 2; };
  const auto write_row = [&](std::uint64_t customer, Time time) {
    auto address = fmt::format(FMT_COMPILE("{} Harbour Street"), random() % 100'000);
    rows.write(customer_id(customer),
               fmt::format(FMT_COMPILE(R"({{"id":"cust-{0}","name":"Customer {0}","email":"cust-{0}@example.com",)"
                                       R"("address":"{1}","country":"BR","updated_at":"{2}"}})"),
                           customer, address, format_time(time)),
               time.time_since_epoch().count());
    return address;
  };

  std::vector<std::map<Time, std::string>> addresses(std::min<std::int64_t>(100'000, events / 20));
  for (std::size_t customer = 0; customer < addresses.size(); ++customer) {
    addresses[customer][first_time - 1h] = write_row(customer, first_time - 1h);
  }
  for (std::int64_t event = 0; event < events - std::ssize(addresses); ++event) {
    const std::uint64_t customer = random() % addresses.size();
    // A row is dated just ahead of the clock, so that it is later than every order before it.
    if (const Time ahead = even(clock_at(event)) + 2ms; event % events_per_change == 0) {
      addresses[customer][ahead] = write_row(customer, ahead);
      continue;
    }
    const Time time = even(clock_at(event) - less_than(disorder, random)) + 1ms;
    const auto cents = some_cents(random);
    expect_joined(input, orders.write(customer_id(customer), time, cents), cents,
                  std::prev(addresses[customer].upper_bound(time))->second);
  }
  for (std::uint64_t number = 0; number < closing_customers; ++number) write_row(number, clock_at(events) + 1h);
  orders.finish();
  rows.finish();
  return input;
}

Input produce_orders_and_payments(const std::string& brokers, const std::string& topic, std::int64_t events,
                                  std::uint64_t seed) {
  constexpr auto bound = 10s;
  constexpr auto slowest = 11s;
  Input input{.topic = topic, .events = events, .right_topic = topic + "-payments"};
  OrderWriter orders(brokers, topic, OrderWriter::Key::order);
  Writer payments = create_input(brokers, input.right_topic);
  std::mt19937_64 random(seed);
  std::multimap<Time, std::pair<std::string, std::string>> due;
  const auto pay_until = [&](Time now) {
    for (; !due.empty() && due.begin()->first <= now; due.erase(due.begin())) {
      const auto& [time, payment] = *due.begin();
      payments.write(payment.first, payment.second, time.time_since_epoch().count());
    }
  };

  for (std::int64_t event = 0; event < events;) {
    pay_until(clock_at(event));
    const Time time = clock_at(event) - less_than(disorder, random);
    const auto cents = some_cents(random);
    const auto order = orders.write(customer_id(random() % customers), time, cents);
    if (++event == events || random() % 20 == 0) continue;

    ++event;
    const auto delay = less_than(slowest, random);
    const auto reference = fmt::format(FMT_COMPILE("pay-{:016x}"), random());
    due.emplace(time + delay,
                std::pair(order, fmt::format(FMT_COMPILE(R"({{"order_id":"{}","reference":"{}","paid_at":"{}",)"
                                                         R"("cents":{},"currency":"BRL","method":"card"}})"),
                                             order, reference, format_time(time + delay), cents)));
    if (delay <= bound) expect_joined(input, order, cents, reference);
  }
  pay_until(Time::max());
  orders.finish();
  payments.finish();
  return input;
}

}  // namespace compare
