#pragma once

#include <string>

#include <millrace/app/http/http_auth.hpp>
#include <millrace/app/http/target.hpp>
#include <millrace/app/http/worker_handle.hpp>
#include <millrace/connectors/http/server.hpp>

namespace millrace::detail {

/// Serves the routes of `--http` until it is destroyed. docs/openapi.json describes them.
class HttpRoutes {
 public:
  /// `handle` must outlive this object. Throws `SetupError`.
  HttpRoutes(const CurrentHandle& handle, const HttpSettings& settings, std::string identity);

  [[nodiscard]] std::string listening_at() const { return server_.address().text(); }
  /// The address at which other workers reach this one.
  [[nodiscard]] std::string advertised() const;

 private:
  struct Route;

  [[nodiscard]] http::Reply dispatch(const http::Request& request) const;
  [[nodiscard]] WorkerStatus status(const WorkerHandle& handle) const;
  void require_own_application(const Target& target) const;

  [[nodiscard]] http::Response alive(const Target& target, Urgency urgency) const;
  [[nodiscard]] http::Response ready(const Target& target, Urgency urgency) const;
  [[nodiscard]] http::Response show_page(const Target& target, Urgency urgency) const;
  [[nodiscard]] http::Response show_overview(const Target& target, Urgency urgency) const;
  [[nodiscard]] http::Response scrape(const Target& target, Urgency urgency) const;
  [[nodiscard]] http::Response stores(const Target& target, Urgency urgency) const;
  [[nodiscard]] http::Response keys(const Target& target, Urgency urgency) const;
  [[nodiscard]] http::Response key(const Target& target, Urgency urgency) const;
  [[nodiscard]] http::Response peer_read(const Target& target, Urgency urgency) const;
  [[nodiscard]] http::Response peer_status(const Target& target, Urgency urgency) const;

  const CurrentHandle& handle_;
  std::string identity_;
  http::Address address_;
  /// A port of 0 stands for the port at which the server listens.
  http::Address advertised_;
  /// A worker with TLS advertises that, so that no peer sends it the token in the clear.
  std::string scheme_;
  HttpAuth auth_;
  http::Server server_;
};

}  // namespace millrace::detail
