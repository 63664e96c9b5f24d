// Sends each customer a mail about their order, through a mail service that may fail. A duplicate event sends no second
// mail, and neither does a replay or a reset.
#include <millrace/asio.hpp>
#include <millrace/millrace.hpp>

#include "http.hpp"

using namespace std::chrono_literals;
namespace mr = millrace;

struct OrderPlaced {
  std::string customer_id;
  std::int64_t total_cents = 0;
};
BOOST_HANA_ADAPT_STRUCT(OrderPlaced, customer_id, total_cents);

struct CustomerNotified {
  std::string customer_id;
};
BOOST_HANA_ADAPT_STRUCT(CustomerNotified, customer_id);

using OrderEvent = mr::Event<std::variant<OrderPlaced>>;

// NOLINTNEXTLINE(bugprone-exception-escape): the lambdas run within mr::main, which catches what they throw
int main(int argc, char** argv) {
  std::string mailer;
  mr::Duration retry = 1min;
  std::string orders = "orders";
  std::string notifications = "notifications";

  const auto mail = [&mailer](const OrderEvent& event, const mr::Attempt& attempt) {
    const auto& order = std::get<OrderPlaced>(event.data);
    const mr::Json body = mr::Json::object(
        {{"to", order.customer_id}, {"order", event.aggregate_id}, {"total_cents", order.total_cents}});
    // The event's id is the better idempotency key: all copies of an event share it, whatever their offsets.
    return http::send({mailer, "/mails", body.dump(), event.id.empty() ? attempt.idempotency_key : "mail:" + event.id,
                       std::string(attempt.info.header("traceparent").value_or(""))});
  };
  const auto notified = [](const OrderEvent& event) {
    return CustomerNotified{std::get<OrderPlaced>(event.data).customer_id};
  };
  const auto build = [&](mr::Topology& topology) {
    topology.stream<OrderEvent>(orders, {.max_delay = 5s, .idle_timeout = 1min, .skip_unknown = true})
        .deduplicate("seen", 24h)
        .effect("mail", mr::on_asio(mail), {.retries = {retry, 10 * retry}})
        .derive("notified", notified)
        .to(notifications);
  };
  return mr::main(
      {.about = "Sends a mail for each order that is placed",
       .flags = {{"--mailer", &mailer, "HOST:PORT of the mail service", true},
                 {"--retry", &retry, "The wait before a second attempt; the third comes ten times as long after"},
                 {"--orders", &orders, "The topic to read"},
                 {"--notifications", &notifications, "The topic to write"}},
       .build = build},
      argc, argv);
}
