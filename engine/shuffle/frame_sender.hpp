#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>

namespace millrace::detail {

/// Packs everything that the tasks of one thread write to one repartition topic into frames, with one watermark for all
/// those tasks.
///
/// The Kafka client has a cost for each message, and a frame spreads that cost over thousands of records. A reader
/// waits for the lowest watermark of all the writing tasks, so it needs only the lowest watermark of each thread.
class FrameSender {
 public:
  /// The output to which one task writes. A record with a partition is an item. A record without a partition carries
  /// the task's watermark as its time. Both go through `write`, so that a savepoint can hold them back and keep their
  /// order.
  class TaskOutput final : public OutputTopic {
   public:
    explicit TaskOutput(FrameSender& sender) : sender_(sender) {}

    [[nodiscard]] Traits traits() const override { return sender_.output_.traits(); }
    void check(const OutRecord& record) const override;
    void write(const OutRecord& record) override;

   private:
    friend FrameSender;

    FrameSender& sender_;
    /// Empty while the task is not running on this thread.
    std::optional<Time> watermark_;
  };

  /// `reader` is the index in the plan of the sub-topology that reads the topic.
  FrameSender(const Environment& environment, const GroupProgress& progress, const std::string& topic,
              std::size_t reader);

  /// Until `remove_task` is called, frames list this task and respect its watermark. The output lives as long as the
  /// sender.
  TaskOutput& add_task(std::int32_t task);
  void remove_task(std::int32_t task);

  /// A larger item must be split. The other half of a message is left for the frame's header.
  [[nodiscard]] std::size_t largest_item() const { return output_.traits().largest_record / 2 + 1; }

  /// Says from which event time a task lacks no record. All later frames carry the latest time that any task has given.
  void raise_whole_from(Time time);

  /// Sends all waiting items, and sends the watermark to the partitions that need it.
  void flush();
  /// Whether `flush` would send anything.
  [[nodiscard]] bool holds_output();
  /// Drops the items that have not been sent, and forgets which watermarks have been. Call it when a transaction is
  /// lost.
  void roll_back();

 private:
  struct Partition {
    std::string items;
    Time sent_watermark = time_before_all;
  };

  void add(std::int32_t partition, std::string_view item);
  void raise_watermark(TaskOutput& task, Time watermark);
  void update_header();
  void forget_sent_watermarks();
  [[nodiscard]] bool sends_to_all() const;
  [[nodiscard]] bool needs_frame(std::int32_t partition, bool all) const;
  void send(std::int32_t partition);

  const Environment& environment_;
  const GroupProgress& progress_;
  std::size_t reader_;
  OutputTopic& output_;
  std::vector<Partition> partitions_;
  std::size_t frame_limit_;
  std::map<std::int32_t, TaskOutput> tasks_;
  /// How many tasks are running and have not reached the end of their input.
  std::size_t unfinished_ = 0;
  Time whole_from_ = time_before_all;
  /// The lowest of the tasks' watermarks, and the encoded frame header that carries it. An empty header means that both
  /// must be worked out again.
  Time watermark_ = time_before_all;
  std::string header_;
  Time sent_to_all_at_;
  std::string frame_;
};

/// A thread's senders, one for each repartition topic that it has written.
class FrameSenders {
 public:
  FrameSenders(const Environment& environment, const GroupProgress& progress)
      : environment_(environment), progress_(progress) {}

  /// Returns the sender for the repartition with this name.
  [[nodiscard]] FrameSender& of(const std::string& name);

  void flush();
  [[nodiscard]] bool hold_output();
  void roll_back();

 private:
  const Environment& environment_;
  const GroupProgress& progress_;
  std::map<std::string, FrameSender> senders_;
};

}  // namespace millrace::detail
