#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/connectors/kafka/client/client.hpp>

namespace millrace::detail::kafka {

/// librdkafka 2.14 reads uninitialized memory, and may crash, if a fetch response names a new leader for some
/// partitions and none for others (bug 5280 in librdkafka's tracker). A cluster that is just coming back sends such
/// responses. This class therefore stops a consumer's fetches when all brokers are down, and starts them again when the
/// partitions have leaders.
///
/// It has a thread of its own, which also runs the client's error callbacks, because the reading thread may spend a
/// whole outage inside a commit.
class FetchController {
 public:
  /// Starts and stops the fetches of one partition. The controller calls it with the controller's lock held.
  class Partition {
   public:
    [[nodiscard]] virtual const TopicPartition& partition() const = 0;
    virtual void start_fetching() = 0;
    virtual void stop_fetching() noexcept = 0;

   protected:
    ~Partition() = default;
  };

  /// The client and the admin must outlive this object.
  FetchController(const Client& client, Admin& admin);

  /// Registers the partition, and starts it unless fetching is stopped for an outage.
  void add(Partition& partition);
  void remove(Partition& partition);

  /// No partition is started or stopped while the returned lock is held.
  [[nodiscard]] std::unique_lock<std::mutex> lock_partitions() { return std::unique_lock(mutex_); }
  /// If a partition could not be started again after an outage, throws that error.
  void rethrow_failure() const {
    if (has_failed_) std::rethrow_exception(failure_);
  }

 private:
  void watch(const std::stop_token& stop);
  void set_fetching(bool fetching);
  [[nodiscard]] bool cluster_is_back();

  const Client& client_;
  Admin& admin_;
  std::mutex mutex_;
  std::set<Partition*> partitions_;
  bool fetching_ = true;
  std::exception_ptr failure_;
  std::atomic<bool> has_failed_ = false;
  std::jthread thread_;
};

}  // namespace millrace::detail::kafka
