#include <millrace/engine/input.hpp>

namespace millrace::detail {

Input::Input(const TaskContext& context, const PlannedInput& planned, std::int32_t partition, const Outlet& outlet,
             const InputCheckpoint* resume)
    : context_(context), planned_(planned), partition_(partition), outlet_(outlet) {
  InputTopic& topic = context.environment.topics.input(planned.topic);
  traits_ = topic.traits();
  ReadRequest request{.partition = partition};
  if (resume != nullptr) request.offset = resume->offset;
  if (planned.source) request.columns = planned.source->columns;
  reader_ = topic.open(request);
  position_ = reader_->read(0).position;
}

InputCheckpoint Input::checkpoint() const {
  const std::string upstream = planned_.source ? "" : context_.environment.plan.subtopologies()[planned_.upstream].name;
  return {planned_.topic, partition_, traits_.partitions, position_, watermarks(), traits_.id, upstream};
}

}  // namespace millrace::detail
