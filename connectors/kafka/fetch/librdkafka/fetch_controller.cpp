#include <millrace/connectors/kafka/fetch/librdkafka/fetch_controller.hpp>

#include <vector>

#include <millrace/core/log.hpp>

namespace millrace::detail::kafka {

FetchController::FetchController(const Client& client, Admin& admin)
    : client_(client), admin_(admin), thread_([this](const std::stop_token& stop) { watch(stop); }) {}

void FetchController::add(Partition& partition) {
  const std::scoped_lock lock(mutex_);
  if (fetching_) partition.start_fetching();
  partitions_.insert(&partition);
}

void FetchController::remove(Partition& partition) {
  const std::scoped_lock lock(mutex_);
  if (fetching_) partition.stop_fetching();
  partitions_.erase(&partition);
}

void FetchController::watch(const std::stop_token& stop) {
  const Queue errors(rd_kafka_queue_get_main(client_.get()));
  const std::stop_callback wake(stop, [&] { rd_kafka_queue_yield(errors.get()); });
  try {
    for (int outages = 0; !stop.stop_requested(); client_.poll(fetching_ && !stop.stop_requested() ? 1000 : 0)) {
      if (outages == client_.outages()) continue;
      set_fetching(false);
      if (!cluster_is_back()) continue;
      client_.poll();
      outages = client_.outages();
      set_fetching(true);
    }
  } catch (...) {
    failure_ = std::current_exception();
    has_failed_ = true;
  }
}

void FetchController::set_fetching(bool fetching) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(fetching_, fetching) == fetching) return;
  for (Partition* partition : partitions_) fetching ? partition->start_fetching() : partition->stop_fetching();
}

bool FetchController::cluster_is_back() {
  std::vector<TopicPartition> partitions;
  std::unique_lock lock(mutex_);
  partitions.reserve(partitions_.size());
  for (const Partition* partition : partitions_) partitions.push_back(partition->partition());
  lock.unlock();
  if (partitions.empty()) return true;

  bool answers = false;
  try {
    std::ignore = admin_.describe(partitions.front().first);
    answers = true;
    // Only a partition's leader answers this.
    std::ignore = admin_.offsets(partitions, Admin::End::high);
  } catch (const NoAnswer&) {
    // One partition that stays without a leader must not hold up the others.
    return answers;
  } catch (const SystemFault& refusal) {
    // The fetches will get the same error, and their message names the partition.
    log::debug(refusal.what());
  }
  return true;
}

}  // namespace millrace::detail::kafka
