// Measures the cost of decoding one order from JSON. The baseline is a loop that picks three fields and checks nothing
// else. Encoding and the stored format are measured too.
#include <random>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/codec/codec.hpp>
#include <millrace/codec/events/event.hpp>

namespace {

namespace mr = millrace;

struct Purchase {
  BOOST_HANA_DEFINE_STRUCT(Purchase, (std::string, customer_id), (std::int64_t, total_cents));
};
using Order = mr::Event<Purchase>;

constexpr std::size_t order_count = 1024;

/// Returns orders like those of the yardstick job.
std::vector<std::string> make_orders() {
  std::mt19937 random(1);
  std::vector<std::string> orders;
  for (std::size_t i = 0; i < order_count; ++i) {
    const std::size_t cents = 100 + random() % 50'000;
    orders.push_back(fmt::format(
        R"({{"id":"evt-{0}","type":"OrderPlaced","version":1,"occurred_at":"{1}","aggregate_id":"order-{0}",)"
        R"("data":{{"customer_id":"cust-{2}","total_cents":{3},"currency":"BRL"}},)"
        R"("metadata":{{"correlation_id":"req-{0:x}"}}}})",
        1'000'000 + i, mr::to_string(mr::Time(mr::Duration(1'775'830'991'000 + i * 37))), random() % 10'000, cents));
  }
  return orders;
}

template <class Step>
void for_each_order(benchmark::State& state, const std::vector<std::string>& orders, Step step) {
  std::size_t next = 0;
  for ([[maybe_unused]] auto iteration : state) step(orders[next++ % order_count]);
  state.counters["bytes"] = static_cast<double>(orders.back().size());
}

void decode_three_fields_with_simdjson(benchmark::State& state) {
  simdjson::ondemand::parser parser;
  std::string padded(1024, ' ');
  const mr::TextRules rules;
  for_each_order(state, make_orders(), [&](const std::string& order) {
    padded[order.copy(padded.data(), order.size())] = ' ';
    simdjson::ondemand::document document = parser.iterate(padded.data(), order.size(), padded.size());
    mr::Time time = rules.time(document["occurred_at"].get_string().value());
    simdjson::ondemand::object data = document["data"];
    std::string_view customer = data["customer_id"];
    std::int64_t total = data["total_cents"];
    benchmark::DoNotOptimize(time);
    benchmark::DoNotOptimize(customer);
    benchmark::DoNotOptimize(total);
  });
}

template <class T>
void decode_json(benchmark::State& state) {
  const mr::Codec<T> codec = mr::json<T>();
  const mr::TextRules rules;
  T value{};
  for_each_order(state, make_orders(), [&](const std::string& order) {
    codec.read({.bytes = order, .rules = &rules}, value);
    benchmark::DoNotOptimize(value);
  });
}

Order one_order() {
  Order order;
  mr::json<Order>().read({.bytes = make_orders().front()}, order);
  return order;
}

void encode_json(benchmark::State& state) {
  const mr::Codec<Order> codec = mr::json<Order>();
  const Order order = one_order();
  std::string out;
  for ([[maybe_unused]] auto iteration : state) {
    out.clear();
    codec.write(order, mr::Form::bytes, out);
    benchmark::DoNotOptimize(out);
  }
}

void encode_and_decode_stored(benchmark::State& state) {
  Order order = one_order();
  std::string bytes;
  for ([[maybe_unused]] auto iteration : state) {
    bytes.clear();
    mr::detail::append_stored(mr::detail::type_of<Order>(), &order, bytes);
    mr::detail::read_stored(mr::detail::type_of<Order>(), bytes, &order);
  }
}

BENCHMARK(decode_three_fields_with_simdjson);
BENCHMARK(decode_json<Order>);
BENCHMARK(decode_json<mr::Json>);
BENCHMARK(encode_json);
BENCHMARK(encode_and_decode_stored);

}  // namespace
