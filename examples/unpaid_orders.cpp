// Joins orders to their payments, and flags each order that is still unpaid after 15 minutes.
#include <millrace/millrace.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;

struct Order {
  std::string id;
  mr::Time at;
  std::int64_t cents = 0;
};
BOOST_HANA_ADAPT_STRUCT(Order, id, at, cents);

struct Payment {
  std::string order_id;
  mr::Time at;
};
BOOST_HANA_ADAPT_STRUCT(Payment, order_id, at);

struct Outcome {
  Order order;
  std::optional<mr::Time> paid_at;
};
BOOST_HANA_ADAPT_STRUCT(Outcome, order, paid_at);

int main(int argc, char** argv) {
  mr::Topology topology;
  const auto orders =
      topology.stream<Order>("orders", {.max_delay = 10s, .idle_timeout = 1min, .time = &Order::at, .key = &Order::id});
  const auto payments = topology.stream<Payment>(
      "payments", {.max_delay = 10s, .idle_timeout = 1min, .time = &Payment::at, .key = &Payment::order_id});
  const auto outcomes = orders.left_join("payments", payments, {.before = 0s, .after = 15min},
                                         [](const Order& order, const std::optional<Payment>& payment) {
                                           return Outcome{order, payment ? std::optional(payment->at) : std::nullopt};
                                         });
  const auto [paid, unpaid] = outcomes.branch([](const Outcome& outcome) { return outcome.paid_at.has_value(); });
  paid.to("paid-orders");
  unpaid.map_values(&Outcome::order).to("unpaid-orders");
  outcomes.late_left().to("late-orders");
  outcomes.late_right().to("late-payments");
  return mr::main(topology, argc, argv);
}
