#include <millrace/engine/shuffle/frame_sender.hpp>

#include <algorithm>
#include <ranges>

#include <millrace/engine/progress/group_progress.hpp>
#include <millrace/engine/shuffle/frame.hpp>

namespace millrace::detail {

void FrameSender::TaskOutput::check(const OutRecord& record) const {
  if (!record.partition) return;
  sender_.update_header();
  sender_.output_.check({.value = sender_.frame_.assign(sender_.header_).append(*record.value)});
}

void FrameSender::TaskOutput::write(const OutRecord& record) {
  record.partition ? sender_.add(*record.partition, *record.value) : sender_.raise_watermark(*this, *record.time);
}

FrameSender::FrameSender(const Environment& environment, const GroupProgress& progress, const std::string& topic,
                         std::size_t reader)
    : environment_(environment),
      progress_(progress),
      reader_(reader),
      output_(environment.topics.output(topic)),
      partitions_(output_.traits().partitions),
      // With many partitions each frame is smaller, so that the buffers together do not take much memory.
      frame_limit_(std::min(environment.settings.frame_bytes / (1 + partitions_.size() / 16), largest_item())),
      sent_to_all_at_(environment.clock.now()) {}

FrameSender::TaskOutput& FrameSender::add_task(std::int32_t task) {
  TaskOutput& output = tasks_.try_emplace(task, *this).first->second;
  output.watermark_ = time_before_all;
  ++unfinished_;
  header_.clear();
  // The task's previous owner may not have sent its last watermark.
  forget_sent_watermarks();
  return output;
}

void FrameSender::remove_task(std::int32_t task) {
  if (std::exchange(tasks_.at(task).watermark_, std::nullopt) != time_after_all) --unfinished_;
  header_.clear();
}

void FrameSender::forget_sent_watermarks() {
  for (Partition& partition : partitions_) partition.sent_watermark = time_before_all;
}

void FrameSender::raise_whole_from(Time time) {
  if (time <= whole_from_) return;
  whole_from_ = time;
  header_.clear();
}

void FrameSender::add(std::int32_t partition, std::string_view item) {
  std::string& items = partitions_[partition].items;
  if (!items.empty() && items.size() + item.size() > frame_limit_) send(partition);
  items += item;
  if (items.size() > frame_limit_) send(partition);
}

void FrameSender::raise_watermark(TaskOutput& task, Time watermark) {
  if (task.watermark_ >= watermark) return;
  // The header can change only if the lowest watermark rises.
  if (std::exchange(task.watermark_, watermark) == watermark_) header_.clear();
  if (watermark == time_after_all && --unfinished_ == 0) flush();
}

void FrameSender::update_header() {
  if (!header_.empty()) return;
  FrameHeader header{.watermark = time_after_all, .whole_from = whole_from_};
  for (const auto& [number, task] : tasks_) {
    if (!task.watermark_) continue;
    header.tasks.push_back(number);
    header.watermark = std::min(header.watermark, *task.watermark_);
  }
  watermark_ = header.tasks.empty() ? time_before_all : header.watermark;
  header.append_to(header_);
}

// Whether every partition gets the watermark, even if its reader has nothing due. An infinite watermark is always sent,
// because it says that a reference table has been loaded, and records wait for that.
bool FrameSender::sends_to_all() const {
  return !environment_.live() || watermark_ == time_after_all ||
         environment_.settings.moves_watermark_anyway(static_cast<std::int32_t>(partitions_.size()), sent_to_all_at_,
                                                      environment_.clock.now());
}

bool FrameSender::needs_frame(std::int32_t partition, bool all) const {
  const Partition& state = partitions_[partition];
  return !state.items.empty() ||
         (state.sent_watermark < watermark_ && (all || progress_.due_at({reader_, partition}) <= watermark_));
}

bool FrameSender::holds_output() {
  update_header();
  const bool all = sends_to_all();
  return std::ranges::any_of(std::views::iota(0, static_cast<std::int32_t>(partitions_.size())),
                             [&](std::int32_t partition) { return needs_frame(partition, all); });
}

void FrameSender::flush() {
  update_header();
  const bool all = sends_to_all();
  if (all) sent_to_all_at_ = environment_.clock.now();
  for (std::int32_t partition = 0; partition < std::ssize(partitions_); ++partition) {
    if (needs_frame(partition, all)) send(partition);
  }
}

void FrameSender::send(std::int32_t partition) {
  update_header();
  Partition& state = partitions_[partition];
  frame_.assign(header_).append(state.items);
  state.items.clear();
  output_.write({.value = frame_, .partition = partition});
  state.sent_watermark = watermark_;
}

void FrameSender::roll_back() {
  for (Partition& partition : partitions_) partition = {};
  whole_from_ = time_before_all;
  header_.clear();
}

FrameSender& FrameSenders::of(const std::string& name) {
  const std::string topic = environment_.plan.repartition_topic(name);
  const std::vector<Subtopology>& subtopologies = environment_.plan.subtopologies();
  const auto reader = std::ranges::find_if(subtopologies, [&](const Subtopology& subtopology) {
    return std::ranges::count(subtopology.inputs, topic, &PlannedInput::topic) > 0;
  });
  return senders_.try_emplace(name, environment_, progress_, topic, reader - subtopologies.begin()).first->second;
}

void FrameSenders::flush() {
  for (auto& [name, sender] : senders_) sender.flush();
}

bool FrameSenders::hold_output() {
  return std::ranges::any_of(std::views::values(senders_), &FrameSender::holds_output);
}

void FrameSenders::roll_back() {
  for (auto& [name, sender] : senders_) sender.roll_back();
}

}  // namespace millrace::detail
