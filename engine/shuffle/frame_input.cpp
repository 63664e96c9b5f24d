#include <millrace/engine/shuffle/frame_input.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/binary/stored.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/dead_letter/redrive_reader.hpp>
#include <millrace/engine/dead_letter/savepoint.hpp>
#include <millrace/engine/shuffle/frame.hpp>

namespace millrace::detail {
namespace {

using ItemKind = FrameReader::Item::Kind;

}  // namespace

FrameInput::FrameInput(const TaskContext& context, const PlannedInput& planned, std::int32_t partition,
                       const Outlet& outlet, const InputCheckpoint* resume, std::int32_t upstream_tasks)
    : Input(context, planned, partition, outlet, resume),
      upstream_(resume != nullptr && !resume->watermarks.empty()
                    ? resume->watermarks
                    : std::vector(upstream_tasks, millis(time_before_all))),
      lowest_(time_at(std::ranges::min(upstream_))),
      node_(std::get<RepartitionNode>(context.environment.plan.graph().nodes[planned.node].role)),
      value_(node_.partials ? *node_.partials : *node_.value_objects),
      fragments_(context.state, planned.topic, partition) {
  if (!node_.partials) key_.emplace(*node_.key_objects);
}

bool FrameInput::pull() {
  // A frame holds many records, so one frame makes a batch.
  const Batch batch = reader_->read(1);
  for (const RawRecord& raw : batch.records) {
    thread_progress.offset.set(raw.offset);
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
  const FrameHeader& header = frame.header();
  if (!header.tasks.empty() && header.tasks.back() >= std::ssize(upstream_)) {
    throw Error(fmt::format("the frame is from task {}, but only {} write to this topic; was a source repartitioned?",
                            header.tasks.back(), upstream_.size()));
  }
  whole_from_ = std::max(whole_from_, header.whole_from);
  // If a merge of partial aggregates fails, no single record can be set aside for it, so it needs no savepoint.
  if (context_.savepoint != nullptr && !node_.partials) {
    unpack_with_savepoint(frame, raw.offset);
  } else {
    for (std::int64_t number = 0; const FrameReader::Item* item = frame.next(); ++number) {
      const bool is_whole = item->kind != ItemKind::fragment && item->fragments == 0;
      is_whole ? process(*item, raw.offset, number) : process(joined(*item, raw.offset, number), raw.offset, number);
    }
  }
  joined_values_.clear();
  for (const std::int32_t task : header.tasks) upstream_[task] = std::max(upstream_[task], millis(header.watermark));
  lowest_ = time_at(std::ranges::min(upstream_));
}

void FrameInput::unpack_with_savepoint(FrameReader& frame, std::int64_t offset) {
  BatchMemory memory;
  std::vector<FrameReader::Item> items;
  while (const FrameReader::Item* item = frame.next()) {
    items.push_back(joined(*item, offset, std::ssize(items)));
    if (item->kind == ItemKind::record) items.back().info.headers = memory.keep_headers(item->info.headers.all());
  }
  context_.savepoint->deliver(
      items.size(), [&](std::size_t number) { process(items[number], offset, static_cast<std::int64_t>(number)); },
      [&](std::size_t number, const std::string& error) { set_aside(record_in(items[number]), error, 1); });
}

// Stores a fragment, or gives a split item its value. Call it outside any savepoint, once for each item.
FrameReader::Item FrameInput::joined(FrameReader::Item item, std::int64_t offset, std::int64_t number) {
  if (item.kind == ItemKind::fragment) {
    fragments_.add(item);
  } else if (item.fragments > 0) {
    std::optional<std::string> value = fragments_.take_value(item);
    if (!value && !skipped(offset, number)) {
      throw RecordFailed("a part of this item was in a frame that has been skipped",
                         {planned_.topic, partition_, offset, number});
    }
    item.value = joined_values_.emplace_back(std::move(value).value_or(""));
  }
  return item;
}

void FrameInput::process(const FrameReader::Item& item, std::int64_t offset, std::int64_t number) {
  if (item.kind == ItemKind::fragment) return;
  const bool is_partial = item.kind == ItemKind::partial;
  if (is_partial != (node_.partials != nullptr)) {
    throw Error("the frame was written for another kind of aggregate; give the changed one a new name");
  }
  if (skipped(offset, number)) return;
  thread_progress.item.set(number);
  // Only one aggregate reads a topic of partial aggregates, so no new store can need their latest time.
  if (!is_partial) latest_time_ = std::max(latest_time_, item.info.time);
  try {
    deliver(item);
  } catch (...) {
    rethrow_about(is_partial ? "a partial aggregate" : "the record from " + name_record(item.info),
                  RecordPlace{planned_.topic, partition_, offset, number});
  }
}

void FrameInput::deliver(const FrameReader::Item& item) {
  if (item.kind == ItemKind::record) return outlet_.send(record_in(item));
  read_stored(node_.partials->layout(), item.value, value_.get(), node_.partials->initial());
  const Partial partial{item.key, item.span, value_.get()};
  outlet_.send({item.info, nullptr, &partial});
}

Record FrameInput::record_in(const FrameReader::Item& item) {
  read_ordered(node_.key_objects->layout(), item.key, key_->get());
  if (item.value.empty()) return {item.info, key_->get(), nullptr};
  read_in_transit(node_.value_objects->layout(), item.value, value_.get());
  return {item.info, key_->get(), value_.get()};
}

void FrameInput::set_aside(const Record& record, const std::string& error, std::int32_t attempts) {
  write_dead_letter(context_, {.error = error, .node = planned_.node, .attempts = attempts}, record,
                    node_.key_objects->layout(), node_.value_objects->layout());
}

void FrameInput::redrive(const DeadLetter& dead_letter) {
  if (node_.partials) throw CannotRedrive("partial aggregates now go through its topic, and not records");
  RedrivenKeyedRecord record(*node_.key_objects, *node_.value_objects, stored_in(dead_letter), lowest_);
  const auto deliver = [&](std::size_t /*number*/) {
    try {
      outlet_.send(record.get());
    } catch (...) {
      rethrow_about("the record from " + name_record(record.info()), RecordPlace{planned_.topic, partition_});
    }
  };
  if (context_.savepoint == nullptr) return deliver(0);
  context_.savepoint->deliver(1, deliver, [&](std::size_t, const std::string& error) {
    set_aside(record.get(), error, dead_letter.attempts + 1);
  });
}

}  // namespace millrace::detail
