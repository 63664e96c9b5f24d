#include "workloads.hpp"

#include <fmt/format.h>

#include "analytics_model.hpp"
#include "kafka.hpp"
#include "nexmark_model.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;
using nexmark::Events;

// Writes one kind of event to a new topic. Each partition ends with the value `last` two days later, which closes
// every window and gives no result.
template <class Event>
void produce(const std::string& brokers, const std::string& topic, const Events& events,
             void (Events::*each)(const std::function<void(const Event&)>&) const, nexmark::Number Event::* key,
             std::string_view last) {
  fmt::print(stderr, "Producing {} ...\n", topic.substr(topic.rfind('-') + 1));
  Writer writer = create_input(brokers, topic);
  (events.*each)([&](const Event& event) { writer.write(std::to_string(event.*key), event.json, event.time); });
  writer.finish();
  for (int partition = 0; partition < partitions; ++partition) {
    writer.write("0", last, events.end() + std::chrono::milliseconds(48h).count(), partition);
  }
  writer.finish();
}

}  // namespace

Workload Workloads::of(const Job& job) {
  Workload workload = job.is_nexmark() ? of_nexmark(job) : of_orders(job);
  if (workload.expected.all().empty())
    throw std::runtime_error(fmt::format("{} has no results on so few events", job.name));
  return workload;
}

Workload Workloads::of_orders(const Job& job) {
  using enum Job::Input;
  const std::int64_t events = std::min(events_, job.most_events);
  if (!orders_.contains({job.input, events})) {
    fmt::print(stderr, "Producing {} events for {} ...\n", events, job.name);
    const auto produce_input = job.input == orders                ? produce_orders
                               : job.input == orders_and_payments ? produce_orders_and_payments
                                                                  : produce_orders_and_customers;
    orders_[{job.input, events}] = produce_input(brokers_, fmt::format("{}-{}", prefix_, job.name), events, seed_);
  }
  const Input& input = orders_[{job.input, events}];
  if (job.is_analytics()) return {job, {"--source", input.topic}, events, analytics_model(job.name, input.orders)};
  if (job.input != orders) return {job, {"--source", input.topic, "--right", input.right_topic}, events, input.joined};
  return {job,
          {"--source", input.topic},
          events,
          input.model.results(job.name == "hopping" ? 5min : 1min),
          input.model.checksum()};
}

// Persons and auctions are few, so the queries that read no bids have a longer stream of their own.
Workload Workloads::of_nexmark(const Job& job) {
  const bool bids = job.input != Job::Input::persons_and_auctions;
  const bool persons = job.input >= Job::Input::persons_and_auctions;
  const bool auctions = job.input != Job::Input::bids;
  const std::int64_t count = std::min(events_, job.most_events);
  const Events events(seed_, count / (bids ? Events::bids_of_50 : Events::persons_of_50 + Events::auctions_of_50));
  const std::string source = fmt::format("{}-{}-{}", prefix_, job.is_sql() ? "sql-site" : "site", events.rounds());
  // Flink SQL skips a null value before it moves the watermark.
  const std::string_view last = job.is_sql() ? "{}" : std::string_view();
  const auto provide = [&](const char* kind, auto each, auto key) {
    if (nexmark_topics_.insert(source + kind).second) produce(brokers_, source + kind, events, each, key, last);
  };
  if (bids) provide("-bids", &Events::each_bid, &nexmark::Bid::auction);
  if (persons) provide("-persons", &Events::each_person, &nexmark::Person::id);
  if (auctions) provide("-auctions", &Events::each_auction, &nexmark::Auction::id);
  const auto read_of_50 =
      (bids ? Events::bids_of_50 : 0) + (persons ? Events::persons_of_50 : 0) + (auctions ? Events::auctions_of_50 : 0);
  return {job,
          {"--source", source},
          events.rounds() * read_of_50,
          (job.is_sql() ? nexmark::sql_model : nexmark::model)(job.query(), events)};
}

}  // namespace compare
