#include "chaos/program.hpp"

#include <fstream>

#include <millrace/millrace.hpp>
#include <millrace/sql.hpp>

#include "support/tickets.hpp"

using namespace std::chrono_literals;
namespace mr = millrace;

struct Payment {
  std::int64_t id = 0;
  std::int32_t partition = 0;
  std::string shop;
  std::string card;
  std::int64_t cents = 0;
  mr::Time at;
};
BOOST_HANA_ADAPT_STRUCT(Payment, id, partition, shop, card, cents, at);

using CountAndSum = std::vector<std::int64_t>;

struct Totals {
  std::int64_t count = 0;
  std::int64_t cents = 0;

  void add(const Payment& payment) { merge({1, payment.cents}); }
  void merge(const Totals& other) {
    count += other.count;
    cents += other.cents;
  }
  [[nodiscard]] CountAndSum result() const { return {count, cents}; }
};
BOOST_HANA_ADAPT_STRUCT(Totals, count, cents);

// The upgraded accumulator. Its new field is left out of the result, which would otherwise depend on the time of the
// upgrade.
struct NewTotals {
  std::int64_t count = 0;
  std::optional<std::int64_t> largest;
  std::int64_t cents = 0;

  void add(const Payment& payment) { merge({1, payment.cents, payment.cents}); }
  void merge(const NewTotals& other) {
    count += other.count;
    largest = std::max(largest, other.largest);
    cents += other.cents;
  }
  [[nodiscard]] CountAndSum result() const { return {count, cents}; }
};
BOOST_HANA_ADAPT_STRUCT(NewTotals, count, largest, cents);

// This accumulator has no `merge`, so whole records cross its repartition. Its result changes if the records of one
// partition are reordered.
struct Chains {
  std::vector<std::int64_t> of_partition;

  void add(const Payment& payment) {
    of_partition.resize(std::max<std::size_t>(of_partition.size(), payment.partition + 1));
    std::int64_t& chain = of_partition[payment.partition];
    chain = (chain * 31 + payment.cents) % 1'000'000'007;
  }
  [[nodiscard]] std::int64_t result() const {
    std::int64_t sum = 0;
    for (const std::int64_t chain : of_partition) sum += chain;
    return sum;
  }
};
BOOST_HANA_ADAPT_STRUCT(Chains, of_partition);

// This accumulator lives for the whole run, and is large enough to be evicted from a small cache.
struct Ledger {
  std::int64_t cents = 0;
  std::string ballast;

  void add(const Payment& payment) {
    cents += payment.cents;
    ballast.resize(1000, '.');
  }
  [[nodiscard]] std::int64_t result() const { return cents; }
};
BOOST_HANA_ADAPT_STRUCT(Ledger, cents, ballast);

struct QueryRow {
  std::string name;
  mr::Time start;
  std::int64_t value = 0;
};
BOOST_HANA_ADAPT_STRUCT(QueryRow, name, start, value);

namespace {

// Each query has the columns `name`, `start` and `value`, and its rows are written as the model writes a result.
void add_queries(mr::Topology& topology, const mr::Stream<std::string, Payment>& payments, const std::string& prefix) {
  mr::Sql sql(topology);
  sql.table("payments", payments);
  const auto write = [&](const std::string& topic, const std::string& query) {
    sql.query<QueryRow>(topic, query)
        .rekey([](const QueryRow& row) { return row.name + '@' + mr::to_string(row.start); })
        .map([](const QueryRow& row) {
          return mr::WindowResult<std::string, std::int64_t>{row.name, row.start, row.start, true, row.value};
        })
        .to(prefix + topic);
  };
  write("sql-best-shops", R"(
      SELECT shop AS name, window_start AS `start`, total AS `value` FROM (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC, shop) AS n FROM (
          SELECT shop, window_start, window_end, SUM(cents) + COUNT(DISTINCT card) AS total
          FROM TUMBLE(TABLE payments, DESCRIPTOR(rowtime), INTERVAL '2' SECOND)
          GROUP BY shop, window_start, window_end))
      WHERE n <= 3)");
  write("sql-large-pairs", R"(
      WITH large AS (SELECT * FROM payments WHERE cents > 990000)
      SELECT CONCAT(CAST(l.id AS STRING), '+', CAST(r.id AS STRING)) AS name, l.`at` AS `start`,
             l.cents + r.cents AS `value`
      FROM large AS l JOIN large AS r ON l.card = r.card AND l.id < r.id)");
}

template <class T>
void build(mr::Topology& topology, const std::string& prefix, const std::string& mails) {
  constexpr bool is_new = std::is_same_v<T, NewTotals>;
  mr::Stream<std::string, Payment> payments = topology.stream<Payment>(
      prefix + "payments",
      {.max_delay = 1s, .idle_timeout = mr::never, .time = &Payment::at, .custom_partitioner = "by account"});
  if (is_new) payments = payments.filter([](const Payment& payment) { return payment.cents > 0; });

  const auto accounts = payments.group_by_key().window(mr::tumbling(10s).allowed_lateness(1s));
  accounts.aggregate<T>("accounts").retain(30s).to(prefix + "accounts");
  accounts.late().to(prefix + "late");
  payments.group_by_key().window(mr::tumbling(24h * 365)).aggregate<Ledger>("ledgers").to(prefix + "ledgers");

  const auto shops = payments.group_by(&Payment::shop);
  shops.window(mr::hopping(20s, 5s).allowed_lateness(2s)).aggregate<T>("shops").to(prefix + "shops");

  const auto visits = payments.group_by(&Payment::card).window(mr::session(2s).allowed_lateness(1s));
  visits.aggregate<T>("visits").to(prefix + "visits");
  visits.late().to(prefix + "late-visits");

  const auto chains = shops.window(mr::tumbling(1s)).aggregate<Chains>("chains");
  chains.to(prefix + "chains");
  chains.to_stream()
      .group_by([](const auto& chain) { return chain.key.substr(chain.key.size() - 1); })
      .window(mr::tumbling(10s))
      .sum("rollups", [](const auto& chain) { return chain.value; })
      .to(prefix + "rollups");

  add_queries(topology, payments, prefix);

  if (!mails.empty()) {
    const auto mail = [mails](std::int64_t id, const std::string& key) {
      std::ofstream(mails, std::ios::app) << std::to_string(id) + " " + key + "\n";
    };
    handle_tickets(payments.map_values([](const Payment& payment) { return Ticket{payment.id, payment.cents % 8}; }),
                   prefix, mail);
  }

  if (is_new) {
    accounts.count("added-accounts").to(prefix + "added-accounts");
    shops.window(mr::tumbling(2s)).count("added-shops").to(prefix + "added-shops");
  }
}

}  // namespace

int chaos::program_main(mr::Program program, int argc, char** argv) {
  std::string prefix;
  std::string mails;
  bool upgraded = false;
  program.about = "Totals payments in every kind of window";
  program.flags = {{"--prefix", &prefix, "What the names of its topics start with"},
                   {"--mails", &mails, "Handle the payments as tickets too, with this file for their effects"},
                   {"--upgraded", &upgraded, "Be the second edition"}};
  program.build = [&](mr::Topology& topology) {
    (upgraded ? build<NewTotals> : build<Totals>)(topology, prefix, mails);
  };
  return mr::main(program, argc, argv);
}
