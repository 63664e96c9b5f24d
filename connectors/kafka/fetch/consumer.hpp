#pragma once

#include <memory>
#include <string>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/connectors/kafka/client/wakeup.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::kafka {

/// Reads committed records from partitions that are named by hand. It joins no group and commits nothing.
class Consumer {
 public:
  enum class Until {
    stopped,
    /// Each partition ends at the stable offset that it had when it was opened.
    present_end,
  };

  /// The admin must outlive it.
  Consumer(const KafkaSettings& settings, Admin& admin, Until until,
           std::shared_ptr<Wakeup> wakeup = std::make_shared<Wakeup>());
  ~Consumer();

  /// Throws `Error` if there is no such topic.
  InputTopic& topic(const std::string& name);

  /// Sleeps until a partition that had no records has some, a signal comes, or `longest` has passed.
  void wait(Duration longest);
  /// For a thread that is about to sleep elsewhere. `wait` does this itself.
  void note_idle_thread();

  struct Parts;

 private:
  std::unique_ptr<Parts> parts_;
};

}  // namespace millrace::detail::kafka
