#include <millrace/connectors/kafka/fetch/batch/metadata_fetcher.hpp>

#include <algorithm>

namespace millrace::detail::kafka {
namespace {

// A broker that is cut off from its cluster has stale metadata, and as a leader it gives no error. So the metadata is
// refreshed this often even without a cause, and then from another broker. After this many refreshes, another broker is
// asked in any case.
constexpr Duration metadata_interval = std::chrono::seconds(30);
constexpr int refreshes_with_one_broker = 10;
// While refreshes follow each other, the pause between them grows by this step.
constexpr Duration metadata_pause{25};

}  // namespace

void MetadataFetcher::refresh() {
  is_wanted_ = true;
  if (is_idle_) alarm_.wake();
}

Awaitable<> MetadataFetcher::run() {
  for (int in_a_row = 0;;) {
    if (!is_wanted_ || context_.partitions.empty()) {
      in_a_row = 0;
      is_idle_ = true;
      co_await alarm_.sleep(metadata_interval);
      is_idle_ = false;
      if (!is_wanted_) connection_.close();
      if (context_.partitions.empty()) continue;
    }
    is_wanted_ = false;
    Duration pause = metadata_pause * std::min(++in_a_row, refreshes_with_one_broker);
    try {
      co_await fetch();
      failures_ = 0;
      if (++refreshes_ % refreshes_with_one_broker == 0) connection_.close();
    } catch (const SystemFault&) {
      for (const auto& state : context_.partitions) state->fail(std::current_exception());
      connection_.close();
    } catch (const std::runtime_error& error) {
      pause = context_.close_after_failure(connection_, error, ++failures_);
      is_wanted_ = true;
    }
    context_.wakeup.notify();
    is_wanted_ |= std::ranges::any_of(context_.partitions, &FetchState::needs_metadata);
    co_await alarm_.sleep(pause);
  }
}

Awaitable<> MetadataFetcher::fetch() {
  if (!connection_.is_open()) {
    connection_.close();
    co_await connection_.open(next_broker());
  }
  for (const auto& state : context_.partitions) topics_.insert(state->partition().first);
  const std::vector topics(topics_.begin(), topics_.end());
  const std::int16_t version = connection_.version_of(api::metadata);
  const Connection::Response response = co_await connection_.call(metadata_request(version, topics));
  ClusterMetadata cluster = read_metadata(version, response.body);
  if (cluster.brokers.empty()) throw ConnectionError("it knows of no brokers yet");
  context_.cluster = std::move(cluster);
  for (const auto& state : context_.partitions) {
    if (std::ranges::binary_search(topics, state->partition().first))
      state->on_metadata(context_.cluster, std::chrono::steady_clock::now());
  }
  context_.on_assignment();
}

// The bootstrap addresses keep their turns, because all the brokers that were last listed may have been replaced.
BrokerAddress MetadataFetcher::next_broker() {
  std::vector<BrokerAddress> all = context_.connections.settings.bootstrap;
  for (const auto& [id, address] : context_.cluster.brokers) {
    if (std::ranges::count(all, address) == 0) all.push_back(address);
  }
  for (std::size_t tries = all.size(); tries > 1 && context_.is_unresponsive(all[turn_ % all.size()]); --tries) ++turn_;
  return all[turn_++ % all.size()];
}

// Any broker will do, so a slow one is soon given up. If they all are slow, the link is, and the timeout grows.
void MetadataFetcher::check_timeout() {
  const Duration timeout = std::chrono::seconds(2 + failures_);
  if (connection_.overdue() >= std::min(timeout, context_.connections.settings.timeout)) connection_.interrupt();
}

}  // namespace millrace::detail::kafka
