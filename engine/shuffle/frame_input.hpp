#pragma once

#include <deque>
#include <optional>
#include <vector>

#include <millrace/engine/shuffle/fragment_store.hpp>
#include <millrace/engine/shuffle/frame.hpp>
#include <millrace/engine/source/input.hpp>

namespace millrace::detail {

/// A partition of a repartition topic. Its watermark is the lowest watermark of all the tasks that write to it.
class FrameInput final : public Input {
 public:
  FrameInput(const TaskContext& context, const PlannedInput& planned, std::int32_t partition, const Outlet& outlet,
             const InputCheckpoint* resume, std::int32_t upstream_tasks);

  bool pull() override;
  void redrive(const DeadLetter& dead_letter) override;
  [[nodiscard]] Time watermark() const override { return lowest_; }

 private:
  [[nodiscard]] std::vector<std::int64_t> stored_watermarks() const override { return upstream_; }
  void unpack(const RawRecord& raw);
  void unpack_with_savepoint(FrameReader& frame, std::int64_t offset);
  [[nodiscard]] FrameReader::Item joined(FrameReader::Item item, std::int64_t offset, std::int64_t number);
  void process(const FrameReader::Item& item, std::int64_t offset, std::int64_t number);
  void deliver(const FrameReader::Item& item);
  [[nodiscard]] Record record_in(const FrameReader::Item& item);
  void set_aside(const Record& record, const std::string& error, std::int32_t attempts);

  std::vector<std::int64_t> upstream_;
  Time lowest_;
  const RepartitionNode& node_;
  std::optional<Scratch> key_;
  Scratch value_;
  FragmentStore fragments_;
  /// The values of the split items in the current frame.
  std::deque<std::string> joined_values_;
};

}  // namespace millrace::detail
