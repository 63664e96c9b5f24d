#include <millrace/engine/shuffle/frame_writer.hpp>

#include <millrace/engine/io/partitioner.hpp>

namespace millrace::detail {

FrameWriter::FrameWriter(const TaskContext& context, const std::string& name)
    : task_(context.partition),
      sender_(context.senders->of(name)),
      output_(context.buffered(sender_.add_task(task_))),
      partitions_(output_.traits().partitions) {}

FrameWriter::~FrameWriter() { sender_.remove_task(task_); }

void FrameWriter::add(std::int32_t partition, std::string_view key, const RecordInfo& info, const Type& type,
                      const void* value) {
  output_.write({.value = items_.encode(key, info, type, value), .partition = partition});
}

void FrameWriter::add(const Partial& partial, const Type& type) {
  output_.write({.value = items_.encode(partial, type), .partition = partition_for(partial.key, partitions_)});
}

}  // namespace millrace::detail
