#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include <millrace/connectors/http/message.hpp>

namespace millrace::detail::http {

/// An answer that takes a while. It is worked out on the threads of one of the server's lanes.
struct Deferred {
  std::size_t pool = 0;
  std::function<Response()> work;
};

using Reply = std::variant<Response, Deferred>;

/// The same address with a number for its host. Throws `SetupError`.
[[nodiscard]] Address resolved(const Address& address);
/// Both are false for a name.
[[nodiscard]] bool is_loopback(const std::string& host);
[[nodiscard]] bool is_wildcard(const std::string& host);

/// An HTTP/1.1 server for requests without bodies. One thread serves all connections and never waits for a client.
class Server {
 public:
  struct Limits {
    /// For a request to come, and for its answer to be taken.
    std::chrono::milliseconds timeout{10'000};
    /// One more closes the one that has gone longest without a request and awaits no lane, so that idle ones keep
    /// nobody out.
    std::size_t connections = 256;
    /// Of each lane. One more is answered with 503.
    std::size_t waiting = 60;
  };

  /// Listens at a resolved address. `handle` is called on the server's thread; what it or a `Later` throws is answered
  /// with 500. `lanes` has each lane's number of threads. Throws `SetupError`.
  Server(const Address& address, std::function<Reply(const Request&)> handle, const std::vector<std::size_t>& pools,
         const Limits& limits);
  /// Drops its connections, and waits for the work that has begun.
  ~Server();

  /// Until now, clients wait.
  void start();

  /// With the port that it was given for 0.
  [[nodiscard]] const Address& address() const { return address_; }

  class Loop;

 private:
  Address address_;
  std::unique_ptr<Loop> loop_;
};

}  // namespace millrace::detail::http
