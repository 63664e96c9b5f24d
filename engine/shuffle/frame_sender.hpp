#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>

namespace millrace::detail {

/// Packs what all the tasks of one thread write to one repartition topic into frames, with one watermark for them all.
///
/// The Kafka client's cost is for each message, and a frame shares it among thousands of records. A reader waits for
/// the lowest watermark of all the tasks that write, so it loses nothing by hearing only the lowest of a thread's.
class FrameSender {
 public:
  /// Where one task writes. A record with a partition is an item, and one without is the task's watermark, as its time.
  /// Both pass through the same call, so that a guard can hold them back in their order.
  class TaskOutput final : public OutputTopic {
   public:
    explicit TaskOutput(FrameSender& sender) : sender_(sender) {}

    [[nodiscard]] Traits traits() const override { return sender_.output_.traits(); }
    void check(const OutRecord& record) const override;
    void write(const OutRecord& record) override;

   private:
    friend FrameSender;

    FrameSender& sender_;
    /// Nothing while the task does not run on this thread.
    std::optional<Time> watermark_;
  };

  /// `reader` is the place in the plan of the sub-topology that reads the topic.
  FrameSender(const Environment& environment, const GroupProgress& progress, const std::string& topic,
              std::size_t reader);

  /// Until `remove_task`, frames speak for this task. Its output lasts as long as this does.
  TaskOutput& add_task(std::int32_t task);
  void remove_task(std::int32_t task);

  /// Says from which event time a task lacks no record. All later frames carry the latest such time.
  void raise_whole_from(Time time);

  /// Sends all items, and the watermark to the partitions that need it.
  void flush();
  /// Whether `flush` would send anything.
  [[nodiscard]] bool holds_output();
  /// Drops what has not been sent, and forgets what has been, as after a transaction is lost.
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
  /// How many of them run and have not reached the end of their input.
  std::size_t unfinished_ = 0;
  Time whole_from_ = time_before_all;
  /// The lowest of the tasks' watermarks, and a frame's first bytes, which tell it. Those are empty while both are
  /// stale.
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

  /// For the repartition of that name.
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
