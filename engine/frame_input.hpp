#pragma once

#include <optional>
#include <vector>

#include <millrace/engine/frame.hpp>
#include <millrace/engine/input.hpp>

namespace millrace::detail {

/// A partition of a repartition topic. Its watermark is the lowest of those of the tasks that write to it.
class FrameInput final : public Input {
 public:
  FrameInput(const TaskContext& context, const PlannedInput& planned, std::int32_t partition, const Outlet& outlet,
             const InputCheckpoint* resume, std::int32_t upstream_tasks);

  bool pull() override;
  [[nodiscard]] Time watermark() const override { return lowest_; }

 private:
  [[nodiscard]] std::vector<std::int64_t> watermarks() const override { return upstream_; }
  void unpack(const RawRecord& raw);
  void deliver(const FrameReader::Item& item);

  std::vector<std::int64_t> upstream_;
  Time lowest_;
  const RepartitionNode& node_;
  std::optional<Scratch> key_;
  Scratch value_;
};

}  // namespace millrace::detail
