#pragma once

#include <chrono>
#include <memory>

#include <millrace/connectors/kafka/fetch/batch/fetch_queue.hpp>
#include <millrace/connectors/kafka/fetch/partition_reader.hpp>
#include <millrace/connectors/kafka/protocol/messages.hpp>

namespace millrace::detail::kafka {

/// Where the fetching of one partition stands: which broker to ask, and for what. It is given the brokers' answers, and
/// passes batches and errors on to the partition's queue. It does no I/O.
class FetchState {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  FetchState(PartitionRange range, std::shared_ptr<FetchQueue> queue);

  [[nodiscard]] const TopicPartition& partition() const { return range_.partition; }
  [[nodiscard]] const std::string& topic_id() const { return topic_id_; }
  [[nodiscard]] std::int64_t next_offset() const { return next_offset_; }
  [[nodiscard]] FetchQueue& queue() const { return *queue_; }

  /// The broker to ask. It is `no_broker` while there is no leader, and once there is nothing more to fetch.
  [[nodiscard]] std::int32_t broker() const;
  /// It changes whenever the answer to an earlier request must be ignored.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }
  /// Whether the partition has no leader, or its broker has refused the last request.
  [[nodiscard]] bool needs_metadata() const { return !is_finished_ && (leader_.broker == no_broker || is_refused_); }
  /// After a refusal, no request should be sent before this.
  [[nodiscard]] Instant retry_at() const { return retry_at_; }
  /// Whether the leader must confirm that it has what was last fetched, before more is fetched (KIP-320).
  [[nodiscard]] bool needs_validation() const { return needs_validation_; }

  /// `max_bytes` is raised to the size of the partition's batches. Of the partitions whose next batch exceeds their
  /// limit, a broker serves only one in each fetch.
  [[nodiscard]] PartitionRequest request(std::size_t max_bytes) const;

  /// Takes the partition's leader from metadata that may be old.
  void follow(const ClusterMetadata& cluster);
  /// Like `follow`, for metadata that has just arrived. It also gives up on a topic that has been missing for a while.
  void on_metadata(const ClusterMetadata& cluster, Instant now);
  void on_epoch_end(const EpochEnd& end, Instant now);
  /// Returns whether the reader has something new to see.
  bool on_fetched(FetchedPartition& fetched, BufferPool& buffers, Instant now);
  /// Takes an error code from a broker. A transient error leads to new metadata and another try.
  void on_error(std::int16_t code, Instant now);
  /// Goes back to the leader, if a nearer replica is being read.
  void leave_replica();
  /// For a broker that cannot say where an epoch ends.
  void skip_validation() { needs_validation_ = false; }

  void fail(const std::exception_ptr& error);
  /// Ends the fetching, as when the reader has been closed.
  void finish();

 private:
  [[nodiscard]] const TopicMetadata* topic_in(const ClusterMetadata& cluster) const;
  void on_out_of_range(Instant now);
  bool take_batches(FetchedPartition& fetched, BufferPool& buffers);

  PartitionRange range_;
  std::shared_ptr<FetchQueue> queue_;
  /// The topic's id as the protocol has it. A fetch by id can never read a new topic that has the same name.
  std::string topic_id_;
  std::int64_t next_offset_;
  /// The epoch of the batch before `next_offset_`.
  std::int32_t last_epoch_ = no_epoch;
  std::size_t largest_recent_batch_ = 0;

  Leader leader_;
  std::int32_t replica_ = no_broker;
  Instant leave_replica_at_;
  std::uint64_t generation_ = 0;
  bool needs_validation_ = false;
  bool is_refused_ = false;
  bool is_finished_ = false;
  Instant retry_at_;
  std::uint64_t unknown_errors_ = 0;
  /// Since when the topic has been missing, and since when the leader's epoch has been lower than `last_epoch_`.
  std::optional<Instant> missing_since_;
  std::optional<Instant> stale_since_;
};

}  // namespace millrace::detail::kafka
