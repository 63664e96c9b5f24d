#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/clock.hpp>
#include <millrace/engine/journal.hpp>
#include <millrace/engine/log.hpp>

namespace millrace::detail {

/// A cluster in memory, with Kafka's transactions, markers and group offsets, and hooks to make it slow or faulty.
class MemoryLog final : public Topics, public Journal {
 public:
  struct Stored {
    std::optional<std::string> key;
    std::optional<std::string> value;
    std::optional<Time> timestamp;
    std::vector<std::pair<std::string, std::optional<std::string>>> headers;
    std::int32_t partition = 0;
    std::int64_t offset = 0;
  };

  enum class Moment { write, before_commit, after_commit };

  /// How many records a read of this partition may give. Zero stalls it.
  std::function<std::size_t(const std::string& topic, std::int32_t partition)> fetch_limit;
  /// May throw.
  std::function<void(Moment)> on_moment;
  /// As for a replay: readers end where their partitions do, and writes need no commit.
  bool bounded = false;

  explicit MemoryLog(const Clock& clock);
  ~MemoryLog() override;

  /// Creates a topic, in place of any of that name.
  void create(const std::string& topic, std::int32_t partitions);
  void add_partitions(const std::string& topic, std::int32_t partitions);
  void append(const std::string& topic, Stored record);

  /// The committed records, partition after partition.
  [[nodiscard]] std::vector<Stored> records(const std::string& topic) const;
  [[nodiscard]] std::map<std::pair<std::string, std::int32_t>, std::int64_t>& group_offsets() { return group_offsets_; }

  InputTopic& input(const std::string& name) override;
  OutputTopic& output(const std::string& name) override;

  void commit(std::span<const InputOffset> offsets) override;
  void abort() override { end_transaction(false); }
  [[nodiscard]] std::int64_t written_through(const std::string& topic, std::int32_t partition) override;
  [[nodiscard]] std::optional<std::int64_t> group_offset(const std::string& topic, std::int32_t partition) override;
  [[nodiscard]] ChangelogExtent changelog(const std::string& topic, std::int32_t partition) override;

 private:
  struct Partition {
    std::deque<Stored> committed;
    std::vector<Stored> open;
    std::int64_t end = 0;

    [[nodiscard]] std::int64_t stable_end() const { return open.empty() ? end : open.front().offset; }
  };
  struct Topic;
  class PartitionReader;

  [[nodiscard]] Topic& find(const std::string& name) const;
  void end_transaction(bool keep);

  const Clock& clock_;
  std::map<std::string, std::unique_ptr<Topic>> topics_;
  std::map<std::pair<std::string, std::int32_t>, std::int64_t> group_offsets_;
  int topics_created_ = 0;
};

}  // namespace millrace::detail
