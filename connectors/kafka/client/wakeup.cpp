#include <millrace/connectors/kafka/client/wakeup.hpp>

#include <cerrno>
#include <cstring>

#include <fmt/format.h>
#include <librdkafka/rdkafka.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <millrace/core/error.hpp>

namespace millrace::detail::kafka {

Wakeup::Wakeup() : descriptor_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  if (!descriptor_) throw SystemFault(fmt::format("cannot create an event descriptor: {}", std::strerror(errno)));
}

void Wakeup::listen_to(rd_kafka_queue_t* queue) const {
  const eventfd_t one = 1;
  rd_kafka_queue_io_event_enable(queue, descriptor_.get(), &one, sizeof one);
}

void Wakeup::notify() const { ::eventfd_write(descriptor_.get(), 1); }

void Wakeup::wait(Duration longest) const {
  pollfd wanted{.fd = descriptor_.get(), .events = POLLIN};
  eventfd_t ignored = 0;
  if (::poll(&wanted, 1, static_cast<int>(longest.count())) > 0) ::eventfd_read(descriptor_.get(), &ignored);
}

}  // namespace millrace::detail::kafka
