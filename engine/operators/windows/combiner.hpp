#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/operators/windows/grid.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>
#include <millrace/engine/operators/windows/prefetch_batch.hpp>
#include <millrace/engine/shuffle/frame_writer.hpp>
#include <millrace/state/object_map.hpp>

namespace millrace::detail {

/// Aggregates records before a repartition, so that what crosses it grows with keys and commits, not with records.
///
/// Records combine when they share a key and a pane or, for sessions, lie in one stretch of time no longer than the
/// gap; for sliding windows, when they share a millisecond. It stores nothing: each commit empties it.
class Combiner final : public Operator {
 public:
  Combiner(TaskContext& context, WindowedAggregate aggregate);

  void receive(const Record& record, int input) override;
  Time advance(const Advance& advance) override;
  [[nodiscard]] bool holds_output() const override;
  void flush() override;

 private:
  Entry& partial_for(std::string_view key, Span span);
  void drain();
  void send(Time due_by);
  void send(Entry& entry);
  [[nodiscard]] Time needed_by(const Entry& entry) const;

  WindowedAggregate aggregate_;
  const Aggregator& aggregator_;
  Grid grid_;
  FrameWriter frames_;
  ObjectMap partials_;
  std::optional<PrefetchBatch> batch_;
  std::vector<Entry*> held_;
  std::size_t send_at_size_ = 0;
  Time watermark_ = time_before_all;
  bool watermark_unsent_ = false;
  std::string key_;
};

}  // namespace millrace::detail
