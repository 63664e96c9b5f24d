#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include <millrace/connectors/http/message.hpp>
#include <millrace/connectors/http/tls.hpp>

namespace millrace::detail::http {

/// A response that takes a while to compute. `work` runs on the server's thread pool with the index `pool`.
struct Deferred {
  std::size_t pool = 0;
  std::function<Response()> work;
};

using Reply = std::variant<Response, Deferred>;

/// Returns the address with its host name replaced by an IP address. Throws `SetupError`.
[[nodiscard]] Address resolved(const Address& address);
/// These two take an IP address, and return false for a host name.
[[nodiscard]] bool is_loopback(const std::string& host);
[[nodiscard]] bool is_wildcard(const std::string& host);

/// An HTTP/1.1 server for requests without bodies. One thread serves all connections and never waits for a client.
class Server {
 public:
  struct Limits {
    /// How long a client may take for each of these: the TLS handshake, sending a request, and reading the response.
    std::chrono::milliseconds timeout{10'000};
    /// When a connection would exceed this limit, the server closes the one that has been idle longest, so that idle
    /// clients cannot keep others out. A connection that waits for a deferred response does not count as idle.
    std::size_t connections = 256;
    /// How many deferred requests each pool may have, queued or running. Further requests get a 503.
    std::size_t waiting = 60;
  };

  /// Listens at an address that `resolved` has returned. `handle` is called on the server's thread. If `handle` or
  /// deferred work throws, the client gets a 500. `pools` has the number of threads of each pool. With `tls`, the
  /// server speaks only HTTPS. Throws `SetupError`.
  Server(const Address& address, std::function<Reply(const Request&)> handle, const std::vector<std::size_t>& pools,
         const Limits& limits, const std::optional<Credentials>& tls = std::nullopt);
  /// Closes the connections, and waits for the deferred work that has already started.
  ~Server();

  /// Starts to accept connections. Clients that connect earlier wait.
  void start();

  /// The address at which the server listens. If port 0 was asked for, this has the port that the system chose.
  [[nodiscard]] const Address& address() const { return address_; }

  class Loop;

 private:
  Address address_;
  std::unique_ptr<Loop> loop_;
};

}  // namespace millrace::detail::http
