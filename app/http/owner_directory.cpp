// A signature is the metadata of a committed offset: "millrace/1 HOST:PORT". A task may add more after a space
// (engine/progress/progress_note.cpp).
#include <millrace/app/http/owner_directory.hpp>

#include <millrace/connectors/kafka/group/group_offsets.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view signature_head = "millrace/1 ";
constexpr Duration directory_timeout{1000};
constexpr Duration directory_max_age{1000};
// The shortest time between two requests to Kafka, however many queries miss.
constexpr Duration directory_pause{25};

}  // namespace

std::string OwnerDirectory::signature_for(const std::string& address) { return std::string(signature_head) + address; }

OwnerDirectory::OwnerDirectory(KafkaSettings kafka, const Plan& plan, std::vector<TaskId> tasks)
    : kafka_(std::move(kafka)), plan_(plan), tasks_(std::move(tasks)) {}

std::shared_ptr<const OwnerDirectory::Owners> OwnerDirectory::known() {
  std::unique_lock lock(mutex_);
  if (asked_at_ == Steady::time_point::min()) {
    lock.unlock();
    return fresh();
  }
  if (asked_at_ + directory_max_age < Steady::now() && !std::exchange(wanted_, true)) changed_.notify_all();
  return owners_;
}

std::shared_ptr<const OwnerDirectory::Owners> OwnerDirectory::fresh() {
  std::unique_lock lock(mutex_);
  wanted_ = true;
  changed_.notify_all();
  changed_.wait_for(lock, directory_timeout, [this, now = Steady::now()] { return asked_at_ >= now; });
  return owners_;
}

void OwnerDirectory::refresh_loop(const std::stop_token& stop) {
  const auto first_input_of = [&](TaskId task) {
    return kafka::TopicPartition(plan_.subtopologies()[task.subtopology].inputs.front().topic, task.partition);
  };
  std::vector<kafka::TopicPartition> first_inputs;
  std::ranges::transform(tasks_, std::back_inserter(first_inputs), first_input_of);
  std::optional<kafka::GroupOffsets> group;
  for (std::unique_lock lock(mutex_); changed_.wait(lock, stop, [&] { return wanted_; }) && !stop.stop_requested();) {
    wanted_ = false;
    const Steady::time_point began = Steady::now();
    lock.unlock();
    std::shared_ptr<Owners> owners;
    try {
      if (!group) group.emplace(kafka_, plan_.app_id(), kafka::GroupOffsets::Kind::present);
      auto committed = group->fetch(first_inputs, directory_timeout);
      owners = std::make_shared<Owners>();
      for (const TaskId task : tasks_) {
        const std::string& metadata = committed[first_input_of(task)].second;
        if (!metadata.starts_with(signature_head)) continue;
        (*owners)[task] = metadata.substr(0, metadata.find(' ', signature_head.size())).substr(signature_head.size());
      }
    } catch (const Error& error) {
      log::debug(std::string("the other workers cannot be found: ") + error.what());
    }
    lock.lock();
    if (owners) owners_ = std::move(owners);
    asked_at_ = began;
    changed_.notify_all();
    changed_.wait_for(lock, stop, directory_pause, [] { return false; });
  }
}

}  // namespace millrace::detail
