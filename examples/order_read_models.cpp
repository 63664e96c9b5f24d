// Keeps order totals by minute and by customer in PostgreSQL and in Redis. The input is the Avro events that
// outbox_relay publishes with the schema order.avsc. docs/outbox.md shows how to run the two programs together.
#include <millrace/avro.hpp>
#include <millrace/millrace.hpp>
#include <millrace/postgres.hpp>
#include <millrace/redis.hpp>

#include "../app/programs/order.hpp"
#include "../app/programs/totals.hpp"

using namespace std::chrono_literals;
namespace mr = millrace;
using Placed = mr::Event<Order>;

// NOLINTNEXTLINE(bugprone-exception-escape): mr::main catches what `build` throws.
int main(int argc, char** argv) {
  std::string postgres;
  std::string redis = "127.0.0.1:6379";
  std::string redis_password;
  std::string source = "orders";

  const auto build = [&](mr::Topology& topology) {
    // A relay that has crashed publishes some rows again, with the same ids.
    const auto orders =
        topology.stream<Placed>(source, {.max_delay = 5s, .idle_timeout = 1min, .codec = mr::avro<Placed>()})
            .filter([](const Placed& event) { return event.type == "OrderPlaced"; })
            .deduplicate("seen", 24h, {.same_key = true});
    const auto minutes = orders.group_by([](const Placed& event) { return event.data.currency; })
                             .window(mr::tumbling(1min).allowed_lateness(1h))
                             .emit_updates()
                             .aggregate<Tally>("minutes");
    minutes.into("minutes-in-postgres", mr::postgres_table({.connection = postgres, .table = "minutes"}));
    minutes.into("minutes-in-redis",
                 mr::redis_keys({.address = redis, .prefix = "minutes", .password = redis_password}));

    const auto customers =
        orders.group_by([](const Placed& event) { return event.data.customer_id; }).aggregate<Tally>("customers");
    customers.into("customers-in-postgres", mr::postgres_table({.connection = postgres, .table = "customers"}));
    customers.into("customers-in-redis",
                   mr::redis_keys({.address = redis, .prefix = "customers", .password = redis_password}));
  };
  return mr::main({.about = "Order totals by minute and by customer, in PostgreSQL and Redis",
                   .flags = {{"--postgres", &postgres, "A libpq connection string"},
                             {"--redis", &redis, "HOST:PORT"},
                             {"--redis-password", &redis_password, "Better given as MILLRACE_REDIS_PASSWORD"},
                             {"--source", &source, "The topic of orders"}},
                   .build = build},
                  argc, argv);
}
