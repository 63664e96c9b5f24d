#pragma once

#include <map>
#include <memory>
#include <vector>

#include <millrace/connectors/kafka/fetch/batch/fetch_context.hpp>

namespace millrace::detail::kafka {

/// Fetches the partitions that one broker serves, with one request at a time. Each broker has its own, so a broker that
/// is slow or frozen holds up no other.
class BrokerFetcher {
 public:
  BrokerFetcher(FetchContext& context, std::int32_t broker)
      : context_(context), broker_(broker), connection_(context.connections), alarm_(context.connections.io) {}

  /// Runs until the context stops.
  Awaitable<> run();

  /// Call when a reader has made room.
  void on_demand() { alarm_.wake(); }
  /// Call when partitions may have come to this broker.
  void on_assignment();
  /// Call a few times a second. It notices a broker that does not answer.
  void check_timeout();

 private:
  /// A partition of the request in flight.
  struct Requested {
    std::shared_ptr<FetchState> state;
    std::uint64_t generation;

    [[nodiscard]] bool is_current() const { return state->generation() == generation; }
  };

  void choose_partitions();
  [[nodiscard]] bool has_room(const FetchState& state) const;
  [[nodiscard]] std::size_t partition_bytes() const;
  [[nodiscard]] Duration max_wait() const;
  [[nodiscard]] std::vector<PartitionRequest> requests() const;
  [[nodiscard]] FetchState* find_requested(std::string_view topic, std::int32_t partition) const;
  void index_requested(bool by_id);

  Awaitable<> serve();
  Awaitable<> validate();
  Awaitable<> fetch();
  void deliver(FetchResponse& response);
  Duration on_failure(const std::runtime_error& error);
  void after_answers();

  FetchContext& context_;
  const std::int32_t broker_;
  Connection connection_;
  Alarm alarm_;

  std::vector<Requested> requested_;
  /// Positions in `requested_`, by the topic's name or id and by partition.
  std::map<std::pair<std::string_view, std::int32_t>, std::size_t> index_;
  /// Some partition of this broker is not in `requested_`, and will want a turn soon.
  bool has_left_out_ = false;
  /// Only partitions that have caught up have room. The broker must not hold such a fetch, because a partition with a
  /// backlog would then wait for it each time its reader makes room. So these fetches are spaced out here instead.
  bool is_poll_ = false;
  FetchState::Instant polled_at_;
  /// The request in flight may wait so long that a new partition should not wait for it.
  bool is_long_poll_ = false;
  bool is_long_poll_cancelled_ = false;
  /// After a failure, or when the broker throttles this client, nothing is sent before this.
  FetchState::Instant resume_at_;
  std::uint64_t failures_ = 0;
};

}  // namespace millrace::detail::kafka
