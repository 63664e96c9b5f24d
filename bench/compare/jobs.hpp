#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace compare {

// The names of the engines.
inline constexpr const char* millrace = "millrace";
inline constexpr const char* kafka_streams = "kafka-streams";
inline constexpr const char* flink = "flink";
inline constexpr const char* flink_rocksdb = "flink-rocksdb";
inline constexpr const char* bare_loop = "bare-loop";
inline constexpr std::array all_engines{bare_loop, millrace, kafka_streams, flink, flink_rocksdb};

struct Job {
  /// The job's input. Jobs with the same input share their topics.
  enum class Input {
    orders,
    orders_and_customers,
    orders_and_payments,
    bids,
    bids_and_auctions,
    persons_and_auctions,
    all_of_nexmark
  };
  enum class Peers { none, only_kafka_streams, only_flink, both };
  /// Which engines write updates of their results, rather than each result once.
  enum class Updates { none, only_kafka_streams, all };

  [[nodiscard]] bool is_nexmark() const { return input >= Input::bids; }

  [[nodiscard]] bool is_sql() const { return name.starts_with("sql-"); }

  /// The name of a job's Nexmark query, such as `q5`.
  [[nodiscard]] std::string_view query() const { return name.substr(name.find('q', is_sql() ? 4 : 0)); }

  [[nodiscard]] bool is_analytics() const { return peers == Peers::only_flink && !is_sql(); }

  [[nodiscard]] const char* program() const {
    if (is_sql()) return "millrace";
    if (is_analytics()) return "analytics_yardstick";
    if (is_nexmark()) return "nexmark";
    return input == Input::orders ? "yardstick" : "join_yardstick";
  }

  [[nodiscard]] bool runs_in(std::string_view engine) const {
    if (engine == bare_loop) return name == "keyed";
    if (peers == Peers::only_flink) return engine != kafka_streams;
    return engine == millrace || peers == Peers::both || (peers != Peers::none && engine == kafka_streams);
  }

  [[nodiscard]] bool updates_in(std::string_view engine) const {
    return updates == Updates::all || (updates != Updates::none && engine == kafka_streams);
  }

  std::string_view name;
  Input input;
  Peers peers = Peers::none;
  Updates updates = Updates::none;
  /// Limits a job that keeps every event, which Flink's heap must hold, or that has many results for each event.
  std::int64_t most_events = INT64_MAX;
};

inline constexpr auto all_jobs = [] {
  using enum Job::Input;
  using Peers = Job::Peers;
  using Updates = Job::Updates;
  return std::to_array<Job>({{"keyed", orders, Peers::both},
                             {"rekeyed", orders, Peers::both},
                             {"hopping", orders, Peers::both},
                             {"top", orders, Peers::only_flink},
                             {"trailing", orders, Peers::only_flink, Updates::none, 3'000'000},
                             {"trailing-sql", orders, Peers::only_flink, Updates::none, 500'000},
                             {"pattern", orders, Peers::only_flink},
                             {"enriched", orders_and_customers, Peers::only_kafka_streams},
                             {"paid", orders_and_payments, Peers::only_kafka_streams},
                             {"q0", bids},
                             {"q1", bids, Peers::both},
                             {"q2", bids},
                             {"q3", persons_and_auctions, Peers::both},
                             {"q4", bids_and_auctions, Peers::both, Updates::all},
                             {"q5", bids, Peers::both, Updates::only_kafka_streams},
                             {"q7", bids, Peers::both, Updates::only_kafka_streams},
                             {"q8", persons_and_auctions, Peers::both, Updates::only_kafka_streams},
                             {"q9", bids_and_auctions, Peers::none, Updates::all},
                             {"q11", bids, Peers::both, Updates::only_kafka_streams},
                             {"q15", bids},
                             {"q16", bids},
                             {"q17", bids},
                             {"q18", bids, Peers::none, Updates::all},
                             {"q19", bids, Peers::none, Updates::all},
                             {"q20", bids_and_auctions},
                             {"sql-q0", bids, Peers::only_flink},
                             {"sql-q1", bids, Peers::only_flink},
                             {"sql-q2", bids, Peers::only_flink},
                             {"sql-q3", persons_and_auctions, Peers::only_flink, Updates::none, 2'000'000},
                             {"sql-q4", bids_and_auctions, Peers::only_flink, Updates::all, 2'000'000},
                             {"sql-q5", bids, Peers::only_flink},
                             {"sql-q7", bids, Peers::only_flink, Updates::none, 1'000'000},
                             {"sql-q8", persons_and_auctions, Peers::only_flink},
                             {"sql-q9", bids_and_auctions, Peers::only_flink, Updates::all, 2'000'000},
                             {"sql-q10", bids, Peers::only_flink},
                             {"sql-q11", bids, Peers::only_flink},
                             {"sql-q15", bids, Peers::only_flink, Updates::all},
                             {"sql-q16", bids, Peers::only_flink, Updates::all},
                             {"sql-q17", bids, Peers::only_flink, Updates::all},
                             {"sql-q18", bids, Peers::only_flink, Updates::all, 2'000'000},
                             {"sql-q19", bids, Peers::only_flink, Updates::all},
                             {"sql-q20", bids_and_auctions, Peers::only_flink, Updates::none, 2'000'000},
                             {"sql-q21", bids, Peers::only_flink},
                             {"sql-q22", bids, Peers::only_flink},
                             {"sql-q23", all_of_nexmark, Peers::only_flink, Updates::none, 20'000}});
}();

inline const Job& job_named(std::string_view name) {
  return all_jobs.at(std::ranges::find(all_jobs, name, &Job::name) - all_jobs.begin());
}

}  // namespace compare
