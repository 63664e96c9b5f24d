#pragma once

#include <boost/scope/unique_fd.hpp>

#include <millrace/core/time.hpp>

struct rd_kafka_queue_s;

namespace millrace::detail::kafka {

/// Lets one thread sleep until any of several queues has something for it.
class Wakeup {
 public:
  Wakeup();

  /// Has the queue ring whenever it stops being empty. The queue must go first.
  void listen_to(rd_kafka_queue_s* queue) const;
  /// Safe from any thread.
  void notify() const;
  /// Returns once it has rung, a signal has come, or `longest` has passed.
  void wait(Duration longest) const;

 private:
  boost::scope::unique_fd descriptor_;
};

}  // namespace millrace::detail::kafka
