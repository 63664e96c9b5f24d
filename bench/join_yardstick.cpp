// The benchmarks' joins, as any user would write them. Every record's time is its Kafka timestamp.
#include <millrace/millrace.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;

struct Order {
  struct Data {
    std::int64_t total_cents = 0;
  };
  std::string aggregate_id;
  Data data;
};
BOOST_HANA_ADAPT_STRUCT(Order::Data, total_cents);
BOOST_HANA_ADAPT_STRUCT(Order, aggregate_id, data);

struct Customer {
  std::string address;
};
BOOST_HANA_ADAPT_STRUCT(Customer, address);

struct Payment {
  std::string reference;
};
BOOST_HANA_ADAPT_STRUCT(Payment, reference);

struct Joined {
  std::string order;
  std::int64_t total_cents = 0;
  std::string with;
};
BOOST_HANA_ADAPT_STRUCT(Joined, order, total_cents, with);

namespace {

struct Topics {
  std::string left = "orders";
  std::string right = "payments";
  std::string sink = "joined";
};

template <class V>
auto read_stream(mr::Topology& topology, const std::string& topic) {
  return topology.stream<V>(topic, {.max_delay = 1s, .idle_timeout = mr::never});
}

void enriched(mr::Topology& topology, const Topics& topics) {
  const auto customers = topology.table<Customer>(topics.right, {.max_delay = 0s, .idle_timeout = mr::never});
  read_stream<Order>(topology, topics.left)
      .join("addresses", customers,
            [](const Order& order, const Customer& customer) {
              return Joined{order.aggregate_id, order.data.total_cents, customer.address};
            })
      .rekey(&Joined::order)
      .to(topics.sink);
}

void paid(mr::Topology& topology, const Topics& topics) {
  read_stream<Order>(topology, topics.left)
      .join("payments", read_stream<Payment>(topology, topics.right), {.before = 0s, .after = 10s},
            [](const Order& order, const Payment& payment) {
              return Joined{order.aggregate_id, order.data.total_cents, payment.reference};
            })
      .to(topics.sink);
}

// The next two jobs belong to the benchmarks of large state. They join lines of text.

void streams(mr::Topology& topology, const Topics& topics) {
  read_stream<std::string>(topology, topics.left)
      .left_join("pairs", read_stream<std::string>(topology, topics.right), mr::within(1h),
                 [](const std::string& left, const std::optional<std::string>& right) {
                   return left + ' ' + right.value_or("0");
                 })
      .to(topics.sink);
}

void foreign_key(mr::Topology& topology, const Topics& topics) {
  topology.table<std::string>(topics.left)
      .join(
          "pairs", topology.table<std::string>(topics.right),
          [](const std::string& left) { return left.substr(0, left.find(' ')); },
          [](const std::string& left, const std::string& right) { return left + ' ' + right; })
      .to(topics.sink);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): mr::main catches what `build` throws.
int main(int argc, char** argv) {
  std::string job = "paid";
  Topics topics;

  const auto build = [&](mr::Topology& topology) {
    if (job == "enriched") return enriched(topology, topics);
    if (job == "paid") return paid(topology, topics);
    if (job == "streams") return streams(topology, topics);
    if (job == "foreign-key") return foreign_key(topology, topics);
    throw mr::SetupError("--job is enriched, paid, streams or foreign-key");
  };
  return mr::main({.about = "The joins of the benchmarks",
                   .flags = {{"--job", &job, "enriched or paid, of orders; streams or foreign-key, of text"},
                             {"--source", &topics.left, "The topic of the left side"},
                             {"--right", &topics.right, "The topic of the right side"},
                             {"--sink", &topics.sink, "The topic of results"}},
                   .build = build},
                  argc, argv);
}
