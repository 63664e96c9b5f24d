#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>

#include <millrace/connectors/http/message.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::http {

/// No complete response has arrived. The message starts with the server's name.
class Unreachable : public SystemFault {
 public:
  using SystemFault::SystemFault;
};

/// A retry would fail too: the URL or a certificate is bad, or the response is too large.
class Unusable : public Unreachable {
 public:
  using Unreachable::Unreachable;
};

/// A server, and how to reach it.
struct Endpoint {
  /// What error messages call the server.
  std::string name;
  /// Starts with `http://` or `https://`. A request's target is appended to it.
  std::string url;
  /// Whether to obey `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy` in the environment.
  bool may_use_proxy = false;
  /// Optional PEM files: the authorities to trust, and the client's certificate with its key.
  std::string ca_file;
  std::string certificate_file;
  std::size_t max_response_bytes = std::size_t{64} << 20;
  /// Whether a request is sent again on a new connection, if a reused one closes before the response begins.
  bool may_resend = true;
};

/// A blocking HTTP client on libcurl, which keeps a few connections open for reuse. Safe from any thread.
class Client {
 public:
  /// Returns the response, whatever its status. Throws `Unreachable`.
  [[nodiscard]] Response send(const Endpoint& to, const Request& request, std::chrono::milliseconds timeout);
  /// The same over plain HTTP, and never through a proxy.
  [[nodiscard]] Response send(const Address& to, const Request& request, std::chrono::milliseconds timeout) {
    return send(Endpoint{.name = to.text(), .url = "http://" + to.text()}, request, timeout);
  }

 private:
  /// A libcurl easy handle, which owns the connection that it has opened.
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  std::mutex mutex_;
  /// The handles that no request is using, by the endpoint's URL.
  std::multimap<std::string, Handle> idle_;
};

}  // namespace millrace::detail::http
