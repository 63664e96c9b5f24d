#include <millrace/engine/frame_input.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/ordered.hpp>
#include <millrace/codec/stored.hpp>
#include <millrace/engine/frame.hpp>
#include <millrace/engine/rethrow.hpp>

namespace millrace::detail {

FrameInput::FrameInput(const TaskContext& context, const PlannedInput& planned, std::int32_t partition,
                       const Outlet& outlet, const InputCheckpoint* resume, std::int32_t upstream_tasks)
    : Input(context, planned, partition, outlet, resume),
      upstream_(resume != nullptr && !resume->watermarks.empty()
                    ? resume->watermarks
                    : std::vector(upstream_tasks, millis(time_before_all))),
      lowest_(time_at(std::ranges::min(upstream_))),
      node_(std::get<RepartitionNode>(context.environment.plan.graph().nodes[planned.node].role)),
      value_(node_.partials ? *node_.partials : *node_.value_objects) {
  if (!node_.partials) key_.emplace(*node_.key_objects);
}

bool FrameInput::pull() {
  // One frame is a batch.
  const Batch batch = reader_->read(1);
  for (const RawRecord& raw : batch.records) {
    whereabouts.offset.set(raw.offset);
    try {
      if (!skipped(raw.offset)) unpack(raw);
    } catch (...) {
      rethrow_about(reader_->locate(raw));
    }
  }
  state_ = batch.state;
  return std::exchange(position_, batch.position) != batch.position;
}

void FrameInput::unpack(const RawRecord& raw) {
  FrameReader frame(raw.value.value_or(""));
  if (frame.upstream_task() >= upstream_.size()) {
    throw Error(fmt::format("the frame is from task {}, but only {} write to this topic; was a source repartitioned?",
                            frame.upstream_task(), upstream_.size()));
  }
  for (std::int64_t number = 0; const FrameReader::Item* item = frame.next(); ++number) {
    if (item->is_partial != (node_.partials != nullptr)) {
      throw Error("the frame was written for another kind of aggregate; give the changed one a new name");
    }
    if (skipped(raw.offset, number)) continue;
    whereabouts.item.set(number);
    try {
      deliver(*item);
    } catch (...) {
      rethrow_about(item->is_partial ? "a partial aggregate" : "the record from " + to_string(item->info.origin),
                    RecordPlace{planned_.topic, partition_, raw.offset, number});
    }
  }
  std::int64_t& known = upstream_[frame.upstream_task()];
  known = std::max(known, millis(frame.watermark()));
  lowest_ = time_at(std::ranges::min(upstream_));
}

void FrameInput::deliver(const FrameReader::Item& item) {
  if (item.is_partial) {
    read_stored(node_.partials->layout(), item.value, value_.get());
    const Partial partial{item.key, item.span, value_.get()};
    return outlet_.send({item.info, nullptr, &partial});
  }
  read_ordered(node_.key_objects->layout(), item.key, key_->get());
  if (item.value.empty()) return outlet_.send({item.info, key_->get(), nullptr});
  read_stored(node_.value_objects->layout(), item.value, value_.get());
  outlet_.send({item.info, key_->get(), value_.get()});
}

}  // namespace millrace::detail
