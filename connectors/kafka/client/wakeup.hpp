#pragma once

#include <boost/scope/unique_fd.hpp>

#include <millrace/core/time.hpp>

struct rd_kafka_queue_s;

namespace millrace::detail::kafka {

/// A worker reads many librdkafka queues, but librdkafka can wait on only one at a time. This class lets a thread sleep
/// until any of them has something.
class Wakeup {
 public:
  Wakeup();

  /// Makes the queue wake the thread whenever it stops being empty. Destroy the queue before this object.
  void listen_to(rd_kafka_queue_s* queue) const;
  /// Wakes the waiting thread, or makes its next `wait` return at once. Safe from any thread.
  void notify() const;
  /// Returns when a queue or `notify` wakes the thread, a signal arrives, or `longest` has passed.
  void wait(Duration longest) const;

 private:
  boost::scope::unique_fd descriptor_;
};

}  // namespace millrace::detail::kafka
