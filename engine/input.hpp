#pragma once

#include <memory>

#include <millrace/engine/checkpoint.hpp>
#include <millrace/engine/context.hpp>
#include <millrace/engine/operator.hpp>

namespace millrace::detail {

/// One partition that a task reads, with its offset and its watermark.
class Input {
 public:
  /// Opens the partition where `resume` says, or at its start.
  Input(const TaskContext& context, const PlannedInput& planned, std::int32_t partition, const Outlet& outlet,
        const InputCheckpoint* resume);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  virtual ~Input() = default;

  /// Sends one batch through the task's operators. Returns whether the offset or the watermark moved.
  virtual bool pull() = 0;

  [[nodiscard]] virtual Time watermark() const = 0;
  [[nodiscard]] InputCheckpoint checkpoint() const;

  [[nodiscard]] const PlannedInput& planned() const { return planned_; }
  [[nodiscard]] std::int32_t partition() const { return partition_; }
  [[nodiscard]] bool behind() const { return state_ == Batch::State::behind; }
  [[nodiscard]] const Reader& reader() const { return *reader_; }

 protected:
  [[nodiscard]] virtual std::vector<std::int64_t> watermarks() const = 0;

  const TaskContext& context_;
  const PlannedInput& planned_;
  const std::int32_t partition_;
  const Outlet& outlet_;
  InputTopic::Traits traits_;
  std::unique_ptr<Reader> reader_;
  std::int64_t position_ = 0;
  Batch::State state_ = Batch::State::behind;
};

}  // namespace millrace::detail
