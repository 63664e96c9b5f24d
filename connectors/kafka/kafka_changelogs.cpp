#include <millrace/connectors/kafka/kafka_changelogs.hpp>

#include <fmt/format.h>

#include <millrace/connectors/kafka/topic_config.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/replica.hpp>

namespace millrace::detail::kafka {
namespace {

KafkaSettings for_restores(KafkaSettings settings) {
  settings.fetch_queues = settings.restore_queues;
  return settings;
}

bool has_come(const auto& future) { return future.wait_for(Duration(0)) == std::future_status::ready; }

}  // namespace

KafkaChangelogs::KafkaChangelogs(const KafkaSettings& settings, Admin& admin, const Plan& plan, Offsets starts,
                                 const std::shared_ptr<Wakeup>& wakeup)
    : admin_(admin),
      starts_(std::move(starts)),
      wakeup_(wakeup),
      consumer_(for_restores(settings), admin, Consumer::Until::stopped, wakeup),
      group_(settings, plan.app_id(), GroupOffsets::Kind::stable) {
  // Described now, so that no later call has to wait.
  for (const Subtopology& subtopology : plan.subtopologies()) consumer_.topic(subtopology.changelog);
}

Changelogs::Inquiry KafkaChangelogs::survey(const Subtopology& subtopology, std::int32_t partition) {
  threads_.remove_if([](const std::future<void>& thread) { return has_come(thread); });
  std::promise<Survey> promise;
  const auto answer = std::make_shared<std::future<Survey>>(promise.get_future());
  auto work = [this, &subtopology, partition, promise = std::move(promise), wanted = std::weak_ptr(answer)]() mutable {
    for (std::uint64_t attempts = 1; !wanted.expired(); ++attempts) {
      try {
        promise.set_value(take_survey(subtopology, partition));
        break;
      } catch (const NoAnswer& silence) {
        if (!log::worth_repeating(attempts)) continue;
        log::warning(fmt::format("task {} waits for Kafka, or for its last owner's transaction to end: {}",
                                 task_name(subtopology, partition), silence.what()));
      } catch (...) {
        promise.set_exception(std::current_exception());
        break;
      }
    }
    wakeup_->ring();
  };
  threads_.push_back(std::async(std::launch::async, std::move(work)));
  return [answer] { return has_come(*answer) ? std::optional(answer->get()) : std::nullopt; };
}

Survey KafkaChangelogs::take_survey(const Subtopology& subtopology, std::int32_t partition) {
  std::vector<TopicPartition> inputs;
  inputs.reserve(subtopology.inputs.size());
  for (const PlannedInput* input : subtopology.inputs_of(partition)) inputs.emplace_back(input->topic, partition);
  const Offsets committed = group_.get(inputs, Duration(5000));

  Survey survey;
  for (const TopicPartition& input : inputs) {
    if (committed.contains(input)) {
      survey.inputs.push_back({.group_offset = committed.at(input)});
    } else {
      survey.inputs.push_back(
          {.start = starts_.contains(input) ? starts_.at(input) : admin_.offset(input, Admin::End::first)});
    }
  }
  const std::string& topic = subtopology.changelog;
  const std::optional<TopicDescription> description = admin_.describe(topic);
  // A broker that has just started may not know it yet.
  if (!description) throw NoAnswer(fmt::format("the changelog topic '{}' is not there", topic));
  survey.changelog = {.topic_id = description->id,
                      .begin = admin_.offset({topic, partition}, Admin::End::first),
                      .end = admin_.offset({topic, partition}, Admin::End::high),
                      .tombstone_life = tombstone_life(admin_.config(topic))};
  return survey;
}

std::unique_ptr<Reader> KafkaChangelogs::read(const std::string& topic, std::int32_t partition, std::int64_t offset) {
  return consumer_.topic(topic).open({.partition = partition, .offset = offset});
}

}  // namespace millrace::detail::kafka
