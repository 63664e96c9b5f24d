// Writes random orders to a file or a topic. Flags set the seed, the rate, the disorder and the share of late orders.
#include <array>
#include <random>
#include <thread>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <millrace/feed.hpp>

#include "order.hpp"
#include "tool.hpp"

using namespace std::chrono_literals;
namespace mr = millrace;

namespace {

struct GeneratorOptions {
  std::uint64_t seed = 1;
  double rate = 100;
  double late_share = 0;
  std::uint64_t customers = 10'000;
  mr::Duration disorder = 1s;
  mr::Duration late_by = 2min;
};

class Generator {
 public:
  explicit Generator(const GeneratorOptions& options) : options_(options), random_(options.seed) {}

  mr::Event<Order> order(std::int64_t number, mr::Time sent_at) {
    constexpr std::array currencies{"BRL", "EUR", "USD"};
    const std::uint64_t customer = below(options_.customers);
    Order order{.customer_id = fmt::format("cust-{}", customer), .currency = currencies[customer % currencies.size()]};
    order.items.resize(1 + below(2));
    for (Item& item : order.items) {
      item = {fmt::format("prod-{}", below(500)), 100 * static_cast<std::int64_t>(1 + below(200)),
              1 + static_cast<int>(below(3))};
      order.total_cents += item.price_cents * item.quantity;
    }
    const bool late = static_cast<double>(below(1'000'000)) < options_.late_share * 1e6;
    const mr::Duration delay = mr::Duration(below(options_.disorder.count() + 1)) + (late ? options_.late_by : 0ms);
    return {
        .id = fmt::format("evt-{}", number),
        .type = "OrderPlaced",
        .occurred_at = sent_at - delay,
        .aggregate_id = fmt::format("order-{}", number),
        .data = order,
        .metadata = {{fmt::format("req-{}", number), fmt::format("cmd-{}", number), fmt::format("user-{}", customer)}}};
  }

 private:
  // The standard distributions differ between C++ libraries, and a seed should give the same orders everywhere.
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }

  GeneratorOptions options_;
  std::mt19937_64 random_;
};

mr::Time now() { return std::chrono::floor<mr::Duration>(std::chrono::system_clock::now()); }

// With a count, writes that many orders as fast as possible. Without one, writes in real time until the program is
// stopped.
void generate(const GeneratorOptions& options, mr::Feed& feed, std::optional<std::int64_t> count, mr::Time start) {
  Generator generator(options);
  const auto codec = mr::json<mr::Event<Order>>();
  for (std::int64_t number = 0; !count || number < *count; ++number) {
    const mr::Time sent_at = start + mr::Duration(std::llround(static_cast<double>(number) * 1000 / options.rate));
    if (!count) std::this_thread::sleep_until(sent_at);
    const mr::Event<Order> event = generator.order(number + 1, sent_at);
    feed.write(event.data.customer_id, event, sent_at, codec);
  }
  feed.finish();
}

void run(CLI::App& app, int argc, char** argv) {
  GeneratorOptions options;
  mr::FeedOptions target{.topic = "orders"};
  std::optional<std::int64_t> count;
  std::string start;
  bool create = false;
  std::int32_t partitions = 4;

  const auto add_duration = [&](const char* name, mr::Duration& duration, const char* help) {
    app.add_option_function<std::string>(
           name, [&](const std::string& text) { duration = mr::parse_duration(text); }, help)
        ->type_name("DURATION")
        ->default_str(mr::to_string(duration));
  };
  auto* brokers = app.add_option("--brokers", target.brokers, "Write to Kafka, through these brokers");
  app.add_option("--output", target.file, "Write to [FORMAT:]FILE; standard output by default")->excludes(brokers);
  app.add_option("--topic", target.topic, "The topic to write");
  app.add_flag("--create-topics", create, "Create the topic if it is missing");
  app.add_option("--partitions", partitions, "The number of partitions, if the topic is created")
      ->check(CLI::PositiveNumber);
  app.add_option("-X,--kafka", target.kafka, "A librdkafka setting, KEY=VALUE")->default_str("");
  auto* counted =
      app.add_option(
             "--count", count,
             "Write this many orders at once. Without it, Kafka gets orders in real time, and a file gets 10000")
          ->check(CLI::NonNegativeNumber);
  app.add_option("--start", start, "With --count, the first order's time; by default 2026-04-10T14:00:00Z")
      ->needs(counted);
  app.add_option("--rate", options.rate, "Orders per second of event time")->check(CLI::Range(0.001, 1e9));
  add_duration("--disorder", options.disorder, "Each order arrives up to this long after its time");
  app.add_option("--late-share", options.late_share, "The share of orders that arrive even later, from 0 to 1")
      ->check(CLI::Range(0.0, 1.0));
  add_duration("--late-by", options.late_by, "How much later those orders arrive");
  app.add_option("--customers", options.customers, "How many customers there are")->check(CLI::PositiveNumber);
  app.add_option("--seed", options.seed, "The same seed and flags give the same orders");
  app.parse(argc, argv);

  if (create) target.create_with_partitions = partitions;
  if (target.brokers.empty()) {
    if (target.file.empty()) target.file = "-";
    if (!count) count = 10'000;
  }
  const mr::Time first = count ? mr::TextRules().time(start.empty() ? "2026-04-10T14:00:00Z" : start) : now();
  mr::Feed feed(target);
  if (!count) fmt::print(stderr, "writing {} orders a second to '{}'; Ctrl-C stops\n", options.rate, target.topic);
  generate(options, feed, count, first);
}

}  // namespace

int main(int argc, char** argv) {
  return tool_main("order_generator", "Writes random orders, keyed by customer, to a file or a topic",
                   [&](CLI::App& app) { run(app, argc, argv); });
}
