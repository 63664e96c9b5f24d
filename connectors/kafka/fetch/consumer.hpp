#pragma once

#include <memory>
#include <string>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/connectors/kafka/client/wakeup.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::kafka {

/// The engine decides for itself which partitions to read and where to start. This class gives it Kafka topics to read
/// in that way. It returns only committed records, joins no consumer group and commits no offsets.
class Consumer {
 public:
  enum class Until {
    stopped,
    /// Each partition ends at the stable offset that it had when it was opened.
    present_end,
  };

  /// The admin must outlive this object.
  Consumer(const KafkaSettings& settings, Admin& admin, Until until,
           std::shared_ptr<Wakeup> wakeup = std::make_shared<Wakeup>());
  ~Consumer();

  /// Throws `Error` if there is no such topic.
  InputTopic& topic(const std::string& name);

  /// Sleeps until a partition that had no records has some, a signal arrives, or `longest` has passed.
  void wait(Duration longest);
  /// Tells the fetcher that the thread is idle. Call it before sleeping anywhere but in `wait`, which calls it itself.
  void note_idle_thread();

  struct Parts;

 private:
  std::unique_ptr<Parts> parts_;
};

}  // namespace millrace::detail::kafka
