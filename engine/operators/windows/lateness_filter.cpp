#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/windows/closed_windows.hpp>
#include <millrace/engine/operators/windows/grid.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>

namespace millrace::detail {
namespace {

/// Separates late records from those that some window accepts. It decides by each record's own watermark, so the
/// outcome is the same however the partitions are fetched. A record is also late if its windows had closed before the
/// task started.
class LatenessFilter final : public Operator {
 public:
  LatenessFilter(TaskContext& context, const OperatorNode& node, const WindowShape& shape)
      : context_(context), shape_(shape), closed_(context, node, shape) {}

  void receive(const Record& record, int /*input*/) override {
    is_in_order(record.info) ? outlet().send(record) : filter_out_of_order(record);
  }

  void receive_batch(Records records, int /*input*/) override {
    while (!records.empty()) {
      const auto odd =
          std::ranges::find_if(records, [this](const Record& record) { return !is_in_order(record.info); });
      outlet().send_batch({records.begin(), odd});
      if (odd == records.end()) return;
      for_each_record({odd, 1}, [this](const Record& record) { filter_out_of_order(record); });
      records = {odd + 1, records.end()};
    }
  }

  Time advance(const Advance& advance) override {
    if (!std::exchange(started_, true)) closed_to_ = closed_.at_start();
    watermark_ = std::max(watermark_, advance.watermark);
    return advance.watermark;
  }

  void flush() override { closed_.save(watermark_); }

 private:
  [[nodiscard]] bool is_in_order(const RecordInfo& info) const {
    return info.time + shape_.lateness >= info.watermark && info.time >= closed_to_;
  }

  // This is kept out of line, so that `receive` stays small for the records that are in order.
  [[gnu::noinline]] void filter_out_of_order(const Record& record) {
    const RecordInfo& info = record.info;
    // The record's last window closes at `deadline`, and its first window at `earliest`.
    Time deadline = info.time + shape_.lateness + Duration(1);
    Time earliest = deadline;
    if (shape_.on_grid()) {
      const Grid grid(shape_);
      const Span windows = grid.holding(info.time);
      earliest = time_at(grid.closing_time(windows.first));
      deadline = time_at(grid.closing_time(windows.last));
    }
    if (earliest <= info.watermark) note_shortfall(context_.counters, info, info.watermark - earliest + Duration(1));
    const bool behind_watermark = deadline <= info.watermark;
    if (!behind_watermark && deadline - shape_.lateness > closed_to_) return outlet().send(record);

    const std::uint64_t count = count_late(context_, info);
    if (outlet(1).connected()) return outlet(1).send(record);
    if (!log::worth_repeating(count)) return;
    const std::string cause =
        behind_watermark
            ? fmt::format("the watermark was {}. To keep such records, raise --max-delay or", to_string(info.watermark))
            : "its window had closed before allowed_lateness was raised or the state imported. To keep such records,";
    log::warning(fmt::format(
        "dropped late record {} at {}: its time is {} and {} send late() to a topic, or a join's late_left() and "
        "late_right(); in SQL, set the table's 'late.topic'",
        count, to_string(info.origin), to_string(info.time), cause));
  }

  TaskContext& context_;
  WindowShape shape_;
  ClosedWindows closed_;
  /// The result of `closed_.at_start()`. It is read in the first `advance`, which comes before any record.
  Time closed_to_ = time_before_all;
  bool started_ = false;
  Time watermark_ = time_before_all;
};

class LatenessDefinition final : public OperatorDefinition {
 public:
  explicit LatenessDefinition(const WindowShape& shape) : shape_(shape) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& node) const override {
    return std::make_unique<LatenessFilter>(context, node, shape_);
  }

  // Only late records can reach a sink from here without passing a store.
  [[nodiscard]] RangeInput input_for(const OperatorNode& /*node*/, const RangeRequest& request) const override {
    if (!request.feeds_sink) return {request.results, nullptr};
    TimeRange records = request.results;
    records.until = shifted(request.to, shape_.size + shape_.gap + shape_.lateness + range_margin);
    return {records, records_within(records)};
  }

  [[nodiscard]] std::optional<Time> next_closing(Time watermark) const override {
    if (!shape_.on_grid()) return std::nullopt;
    const Grid grid(shape_);
    return time_at(grid.closing_time(grid.first_open(watermark)));
  }

 private:
  WindowShape shape_;
};

Edge add_filter_node(Graph& graph, std::string label, Edge input, const WindowShape& shape) {
  return graph.add(
      {std::move(label),
       {input},
       OperatorNode{
           .definition = std::make_shared<LatenessDefinition>(shape), .time_based = true, .judges_lateness = true}});
}

}  // namespace

Edge add_lateness_filter(Graph& graph, Edge input, const Window& window) {
  const WindowShape& shape = window.shape();
  return add_filter_node(
      graph, fmt::format("window {}, allowed lateness {}", describe(shape), to_string(shape.lateness)), input, shape);
}

Edge add_lateness_filter(Graph& graph, Edge input) {
  return add_filter_node(graph, "set late records aside", input, sliding(Duration::zero()).shape());
}

}  // namespace millrace::detail
