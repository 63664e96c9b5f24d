#include <algorithm>

#include <fmt/format.h>

#include <millrace/app/cluster/stopped_application.hpp>
#include <millrace/app/commands/commands.hpp>
#include <millrace/engine/source/input.hpp>

namespace millrace::detail {
namespace {

// Edits the checkpoints of a stopped application. The contents of its stores are not touched.
class Skipper {
 public:
  Skipper(const Plan& plan, const Settings& settings, kafka::Admin& admin)
      : plan_(plan),
        admin_(admin),
        application_(plan, settings, admin_),
        inspection_(application_.inspection()),
        starts_(inspection_.starts(settings.start_from)) {
    inspection_.check_compatible();
    inspection_.check_group_offsets();  // Writing new offsets would hide that a changelog has lost commits.
  }

  // The checkpoint gets a note to skip the record. Its offset cannot simply be moved past the record, because earlier
  // records may not have been committed yet.
  std::string skip_record(const RecordPlace& place) {
    for (const Subtopology& subtopology : plan_.subtopologies()) {
      const auto input = std::ranges::find(subtopology.inputs, place.topic, &PlannedInput::topic);
      if (input == subtopology.inputs.end()) continue;
      const std::string record = to_string(Origin{place.topic, place.partition, place.offset});
      if (place.partition >= application_.topics().input(place.topic).traits().partitions ||
          place.offset >= admin_.offset({place.topic, place.partition}, kafka::Admin::End::high) ||
          (place.item && input->source)) {
        throw Error(fmt::format("there is no such record at {}", record));
      }
      if (!input->source && !place.item) throw Error("a record of a repartition topic is TOPIC:PARTITION:OFFSET:ITEM");
      Checkpoint checkpoint = checkpoint_of(subtopology, place.partition);
      InputCheckpoint& saved = *std::ranges::find(checkpoint.inputs, place.topic, &InputCheckpoint::topic);
      if (place.offset < saved.offset) {
        throw Error(fmt::format("the application is past {} already, at offset {}", record, saved.offset));
      }
      saved.skips.push_back({place.offset, place.item});
      application_.write(subtopology, place.partition, checkpoint);
      application_.commit();
      return fmt::format("'{}' will skip the record at {}\n", plan_.app_id(), record);
    }
    throw Error(fmt::format("this program does not read topic '{}'", place.topic));
  }

  std::string skip_lost() {
    std::string report;
    for (const Subtopology& subtopology : plan_.subtopologies()) {
      for (const auto& [topic, partition] : inspection_.partitions_of(subtopology.inputs.front().topic)) {
        Checkpoint checkpoint = checkpoint_of(subtopology, partition);
        const std::size_t before = report.size();
        for (InputCheckpoint& input : checkpoint.inputs) {
          const std::int64_t first = admin_.offset({input.topic, partition}, kafka::Admin::End::first);
          if (input.offset >= first) continue;
          report += fmt::format("moved past offsets {} to {} of topic '{}' partition {}\n", input.offset, first - 1,
                                input.topic, partition);
          input.offset = first;
          input.follows_gap = true;
        }
        if (report.size() > before) application_.write(subtopology, partition, checkpoint);
      }
    }
    if (report.empty()) return "no offsets have been lost, so nothing has changed\n";
    application_.commit();
    return report;
  }

 private:
  // Returns the task's last checkpoint. Inputs that the task has never read are added, at their start offsets.
  Checkpoint checkpoint_of(const Subtopology& subtopology, std::int32_t partition) {
    const auto found = inspection_.checkpoints().find({subtopology.changelog, partition});
    Checkpoint checkpoint =
        found != inspection_.checkpoints().end() ? found->second : Checkpoint{.generation = new_generation()};
    for (const PlannedInput* read : subtopology.inputs_of(partition)) {
      const PlannedInput& input = *read;
      if (checkpoint.find(input.topic, partition) != nullptr) continue;
      const kafka::TopicPartition where{input.topic, partition};
      const std::int64_t start =
          starts_.contains(where) ? starts_.at(where) : admin_.offset(where, kafka::Admin::End::first);
      checkpoint.inputs.push_back(
          first_checkpoint(plan_, input, application_.topics().input(input.topic).traits(), partition, start));
    }
    return checkpoint;
  }

  const Plan& plan_;
  kafka::Admin& admin_;
  StoppedApplication application_;
  const Inspection& inspection_;
  kafka::Offsets starts_;
};

}  // namespace

void skip(const Plan& plan, const Settings& settings) {
  if (settings.skip_record.has_value() == settings.skip_lost) {
    throw SetupError("'skip' needs either --record TOPIC:PARTITION:OFFSET or --lost");
  }
  kafka::Admin admin(settings.kafka);
  Inspection(plan, settings, admin).require_exists();
  Skipper skipper(plan, settings, admin);
  fmt::print("{}", settings.skip_lost ? skipper.skip_lost() : skipper.skip_record(*settings.skip_record));
}

}  // namespace millrace::detail
