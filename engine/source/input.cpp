#include <millrace/engine/source/input.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/core/log.hpp>

namespace millrace::detail {
namespace {

// Estimates the latest event time for an imported checkpoint or one of release 0.1.0. Those have only watermarks, which
// are one max_delay behind that time.
Time latest_by_watermarks(const TaskContext& context, const InputCheckpoint& saved) {
  const Time highest = saved.watermarks.empty() ? time_before_all : time_at(std::ranges::max(saved.watermarks));
  if (!within_limit(highest)) return time_before_all;
  Duration delay{};
  for (const Subtopology& subtopology : context.environment.plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      if (input.source && input.source->max_delay != unlimited &&
          (input.topic == saved.topic || !saved.upstream.empty()))
        delay = std::max(delay, input.source->max_delay.value_or(delay));
    }
  }
  return highest + delay;
}

void describe_needs(const Environment& environment, const PlannedInput& planned, ReadRequest& request) {
  const SourceNode& source = *planned.source;
  request.columns = source.columns;
  request.schema = source.schemas.value.get();
  request.format = &source.schemas.value_traits;
  request.needs_whole_records = environment.plan.failures().on_bad_record == OnBadRecord::dead_letter;
  if (source.processing_time) return;
  request.from = source.needed.from;
  // A record beyond the range still raises the watermark. That may make later records late, or close a backfill's
  // windows.
  if ((!planned.time_based || source.max_delay == unlimited) && !environment.settings.input_as_of)
    request.to = source.needed.to;
}

}  // namespace

InputCheckpoint first_checkpoint(const Plan& plan, const PlannedInput& planned, const InputTopic::Traits& topic,
                                 std::int32_t partition, std::int64_t offset) {
  return {.topic = planned.topic,
          .partition = partition,
          .partitions = topic.partitions,
          .offset = offset,
          .topic_id = topic.id,
          .upstream = planned.source ? "" : plan.subtopologies()[planned.upstream].name,
          .first_partitions = topic.partitions,
          .is_reference = planned.source && planned.source->kind == SourceNode::Kind::reference_table};
}

Input::Input(const TaskContext& context, const PlannedInput& planned, std::int32_t partition, const Outlet& outlet,
             const InputCheckpoint* resume)
    : context_(context), planned_(planned), partition_(partition), outlet_(outlet) {
  traits_ = context.environment.topics.input(planned.topic).traits();
  ReadRequest request;
  if (resume != nullptr) {
    request.offset = resume->offset;
    request.last_read = resume->last_read;
    first_partitions_ = resume->first_partitions;
    skips_ = resume->skips;
    whole_from_ = from_stored(resume->whole_from);
    latest_time_ = resume->latest_time ? time_at(*resume->latest_time) : latest_by_watermarks(context, *resume);
  }
  open(request);
}

void Input::open(ReadRequest request) {
  request.partition = partition_;
  if (planned_.source) describe_needs(context_.environment, planned_, request);
  reader_ = context_.environment.topics.input(planned_.topic).open(request);
  position_ = reader_->read(0).position;
}

InputCheckpoint Input::checkpoint() const {
  InputCheckpoint now = first_checkpoint(context_.environment.plan, planned_, traits_, partition_, position_);
  now.watermarks = stored_watermarks();
  // Records that have been read from a repartition topic are purged, so their epochs could not be checked later.
  if (planned_.source) now.last_read = reader_->last_epoch(position_);
  now.first_partitions = first_partitions_;
  now.latest_time = to_stored(latest_time_);
  now.whole_from = to_stored(whole_from_);
  std::ranges::copy_if(skips_, std::back_inserter(now.skips),
                       [&](const Skip& skip) { return skip.offset >= position_; });
  return now;
}

void Input::update_thread_progress() const {
  thread_progress.node.set(context_.environment.plan.graph().nodes[planned_.node].label.c_str());
  thread_progress.topic.set(planned_.topic.c_str());
  thread_progress.partition.set(partition_);
  thread_progress.offset.set(position_);
  thread_progress.item.set(-1);
}

bool Input::find_skip(std::int64_t offset, std::optional<std::int64_t> item) const {
  if (std::ranges::count(skips_, Skip{offset, item}) == 0) return false;
  log::warning(fmt::format("passing over the record at {}, as the skip command asked",
                           to_string(Origin{planned_.topic, partition_, offset})));
  return true;
}

}  // namespace millrace::detail
