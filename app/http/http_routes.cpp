#include <millrace/app/http/http_routes.hpp>

#include <array>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <millrace/app/http/as_json.hpp>
#include <millrace/app/http/overview.hpp>
#include <millrace/app/http/page.hpp>
#include <millrace/app/http/scrape.hpp>
#include <millrace/app/http/store_routes.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail {
namespace {

// Requests that wait for other workers never share a pool with the requests that those workers send, which could
// deadlock. Pages of keys get only one thread, so that scans cannot take the processors from the tasks.
enum Pool : std::size_t { for_peers, for_keys, for_pages, for_monitoring };
const std::vector<std::size_t> pool_sizes{2, 8, 1, 2};

http::Address to_advertise(const HttpSettings& settings, const http::Address& address) {
  if (settings.advertise) return *settings.advertise;
  if (!http::is_wildcard(address.host)) return {settings.listen->host, 0};
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return {name.data(), 0};
}

std::optional<http::Credentials> credentials_in(const HttpSettings& settings) {
  if (settings.certificate_file.empty()) return std::nullopt;
  return http::Credentials{settings.certificate_file, settings.key_file};
}

template <class Work>
auto or_refusal(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const UnknownStore& error) {
    return http::failure(404, error.what());
  } catch (const BadQuery& error) {
    return http::failure(400, error.what());
  } catch (const Unavailable& error) {
    return http::failure(503, error.what());
  }
}

}  // namespace

struct HttpRoutes::Route {
  enum class Speed {
    /// A health check. It runs on the server's own thread, and needs no token.
    probe,
    /// Tried on the server's own thread first, and moved to a pool if it would take long.
    mostly_quick,
    slow,
  };

  std::string_view path;
  http::Response (HttpRoutes::*answer)(const Target&, Urgency) const;
  Speed speed;
  Pool pool = for_monitoring;
};

HttpRoutes::HttpRoutes(const CurrentHandle& handle, const HttpSettings& settings, std::string identity)
    : handle_(handle),
      identity_(std::move(identity)),
      address_(http::resolved(*settings.listen)),
      advertised_(to_advertise(settings, address_)),
      scheme_(settings.certificate_file.empty() ? "" : "https://"),
      auth_(address_, advertised_.host, settings.token),
      server_(
          address_, [this](const http::Request& request) { return dispatch(request); }, pool_sizes, {},
          credentials_in(settings)) {
  if (!http::is_loopback(address_.host) && settings.certificate_file.empty()) {
    log::warning(
        fmt::format("--http {} has no TLS, so the token and the stores' contents cross the network in the clear. Pass "
                    "--http-cert-file and --http-key-file, unless a proxy or a service mesh encrypts this traffic",
                    listening_at()));
  }
  server_.start();
}

std::string HttpRoutes::advertised() const {
  return scheme_ +
         http::Address{advertised_.host, advertised_.port != 0 ? advertised_.port : server_.address().port}.text();
}

http::Reply HttpRoutes::dispatch(const http::Request& request) const {
  using enum Route::Speed;
  static constexpr std::array<Route, 10> routes{{
      {"/healthz", &HttpRoutes::alive, probe},
      {"/readyz", &HttpRoutes::ready, probe},
      {"/stores/{store}/keys/{key}", &HttpRoutes::key, mostly_quick, for_keys},
      {"/stores/{store}", &HttpRoutes::keys, slow, for_pages},
      {"/stores", &HttpRoutes::stores, mostly_quick},
      {"/metrics", &HttpRoutes::scrape, slow, for_peers},
      {"/overview", &HttpRoutes::show_overview, slow},
      {"/", &HttpRoutes::show_page, mostly_quick},
      {peer_read_route, &HttpRoutes::peer_read, mostly_quick, for_peers},
      {peer_status_route, &HttpRoutes::peer_status, slow, for_peers},
  }};
  return or_refusal([&]() -> http::Reply {
    if (auto refusal = auth_.check_host(request)) return *std::move(refusal);
    Target target(request.target);
    const auto* route = std::ranges::find_if(routes, [&](const Route& each) { return target.matches(each.path); });
    if (route == routes.end() || route->speed != probe) {
      if (auto refusal = auth_.check_token(request)) return *std::move(refusal);
    }
    if (route == routes.end()) {
      const bool about_key = request.target.find("/keys/") != std::string::npos;
      return http::failure(404, fmt::format("there is no such route{}; the routes are: {}",
                                            about_key ? " (a '/' in a key is written %2F)" : "",
                                            fmt::join(routes | std::views::transform(&Route::path), " ")));
    }
    if (request.method != "GET" && request.method != "HEAD") {
      http::Response refusal = http::failure(405, "nothing can be changed here; use GET");
      refusal.fields.emplace_back("Allow", "GET, HEAD");
      return refusal;
    }
    try {
      if (route->speed != slow) return (this->*route->answer)(target, Urgency::at_once);
    } catch (const TakesLonger&) {  // NOLINT(bugprone-empty-catch): the request goes to its pool below
    }
    return http::Deferred{route->pool, [this, route, asked = std::move(target)] {
                            return or_refusal([&] { return (this->*route->answer)(asked, Urgency::usual); });
                          }};
  });
}

WorkerStatus HttpRoutes::status(const WorkerHandle& handle) const {
  return {identity_, std::string(to_string(handle.status_registry.state)), handle.status_registry.stuck(),
          handle.status_registry.report()};
}

http::Response HttpRoutes::alive(const Target& /*target*/, Urgency /*urgency*/) const {
  if (const std::string stuck = handle_.get()->status_registry.stuck(); !stuck.empty())
    return http::failure(503, stuck);
  return http::json(fmt::format(R"({{"state":"{}"}})", to_string(handle_.get()->status_registry.state)));
}

http::Response HttpRoutes::ready(const Target& target, Urgency urgency) const {
  const WorkerState state = handle_.get()->status_registry.state;
  if (state == WorkerState::running) return alive(target, urgency);
  return http::failure(503, fmt::format("the worker is {}", to_string(state)));
}

http::Response HttpRoutes::show_page(const Target& /*target*/, Urgency /*urgency*/) const {
  return {200, {{"Content-Type", "text/html; charset=utf-8"}, {"X-Frame-Options", "DENY"}}, page("null")};
}

http::Response HttpRoutes::show_overview(const Target& /*target*/, Urgency /*urgency*/) const {
  const std::shared_ptr<WorkerHandle> handle = handle_.get();
  return http::json(overview(handle->plan, handle->queries, status(*handle), advertised(), true));
}

http::Response HttpRoutes::scrape(const Target& /*target*/, Urgency /*urgency*/) const {
  const std::shared_ptr<WorkerHandle> handle = handle_.get();
  Exposition exposition;
  expose_worker(handle->plan, status(*handle), handle->snapshots, exposition);
  handle->metrics.expose(exposition);
  return {200, {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}, exposition.text()};
}

http::Response HttpRoutes::stores(const Target& /*target*/, Urgency /*urgency*/) const {
  return http::json(R"({"stores":)" + as_json(list_stores(handle_.get()->queries)) + '}');
}

http::Response HttpRoutes::keys(const Target& target, Urgency urgency) const {
  return read_page(handle_.get()->queries, target, urgency);
}

http::Response HttpRoutes::key(const Target& target, Urgency urgency) const {
  return read_key(handle_.get()->queries, target, urgency);
}

// A worker of another application may have taken over the address of a worker that has stopped.
void HttpRoutes::require_own_application(const Target& target) const {
  if (target.parameter("app") != handle_.get()->plan.app_id())
    throw Unavailable(fmt::format("this is a worker of another application, '{}'", handle_.get()->plan.app_id()));
}

http::Response HttpRoutes::peer_read(const Target& target, Urgency urgency) const {
  require_own_application(target);
  PeerQuery asked{};
  try {
    asked = from_json<PeerQuery>(target.parameter("q").value_or(""));
  } catch (const BadRecord& bad) {
    throw BadQuery(fmt::format("q: {}", bad.what()));
  }
  return http::json(as_json(handle_.get()->queries.answer_peer(asked, urgency)));
}

http::Response HttpRoutes::peer_status(const Target& target, Urgency /*urgency*/) const {
  require_own_application(target);
  return http::json(as_json(status(*handle_.get())));
}

}  // namespace millrace::detail
