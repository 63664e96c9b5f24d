#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/connectors/kafka/client/client.hpp>

namespace millrace::detail::kafka {

/// Stops a consumer's fetches once all brokers are down, and starts them again when its partitions have leaders.
///
/// librdkafka 2.14 reads uninitialized memory, and may crash, if one answer to a fetch names a new leader for some
/// partitions and none for others (its issue 5280). A cluster that is just coming back gives such answers.
///
/// It has a thread of its own, which also serves the client's errors, since the reading thread may spend a whole outage
/// inside a commit.
class FetchController {
 public:
  /// The fetches of one partition. The gate calls it with its lock held.
  class Fetcher {
   public:
    [[nodiscard]] virtual const TopicPartition& partition() const = 0;
    virtual void start_fetching() = 0;
    virtual void stop_fetching() noexcept = 0;

   protected:
    ~Fetcher() = default;
  };

  /// Both must outlive it.
  FetchController(const Client& client, Admin& admin);

  /// Starts it, unless the gate is shut.
  void add(Fetcher& fetcher);
  void remove(Fetcher& fetcher);

  /// Nothing is started or stopped while this is held.
  [[nodiscard]] std::unique_lock<std::mutex> lock_fetchers() { return std::unique_lock(mutex_); }
  /// Throws what kept a fetcher from starting again, if anything has.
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
  std::set<Fetcher*> fetchers_;
  bool fetching_ = true;
  std::exception_ptr failure_;
  std::atomic<bool> has_failed_ = false;
  std::jthread thread_;
};

}  // namespace millrace::detail::kafka
