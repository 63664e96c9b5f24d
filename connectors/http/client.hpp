#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>

#include <millrace/connectors/http/message.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::http {

/// No whole answer has come.
class Unreachable : public SystemFault {
 public:
  using SystemFault::SystemFault;
};

/// An HTTP/1.1 client that keeps a few connections open. Safe from any thread.
class Client {
 public:
  Client();
  ~Client();

  /// Waits for the answer, of any status and up to 64 MiB. If a connection that was kept turns out to be closed, the
  /// request is sent again. Throws `Unreachable`.
  [[nodiscard]] Response send(const Address& to, const Request& request, std::chrono::milliseconds patience);

 private:
  class Connection;

  std::mutex mutex_;
  std::multimap<std::string, std::unique_ptr<Connection>> idle_;
};

}  // namespace millrace::detail::http
