#pragma once

#include <set>
#include <string>

#include <millrace/connectors/kafka/fetch/batch/fetch_context.hpp>

namespace millrace::detail::kafka {

/// Keeps the context's metadata up to date, on a connection of its own to any broker that answers, and tells the
/// partitions who their leaders are.
class MetadataFetcher {
 public:
  explicit MetadataFetcher(FetchContext& context)
      : context_(context), connection_(context.connections), alarm_(context.connections.io) {}

  /// Runs until the context stops.
  Awaitable<> run();

  void refresh();
  /// Call a few times a second. It notices a broker that does not answer.
  void check_timeout();

 private:
  Awaitable<> fetch();
  [[nodiscard]] BrokerAddress next_broker();

  FetchContext& context_;
  Connection connection_;
  Alarm alarm_;
  /// All topics that have had a reader, so that a partition that is opened later finds its leader at once.
  std::set<std::string> topics_;
  bool is_wanted_ = false;
  bool is_idle_ = false;
  std::size_t turn_ = 0;
  std::uint64_t refreshes_ = 0;
  std::uint64_t failures_ = 0;
};

}  // namespace millrace::detail::kafka
