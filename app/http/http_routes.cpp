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

namespace millrace::detail {
namespace {

// Work that waits for other workers never shares threads with work that they wait for. Pages have few, so that no
// number of them can take the processors from the tasks.
enum Lane : std::size_t { for_peers, for_keys, for_pages, for_watching };
const std::vector<std::size_t> lane_threads{2, 8, 1, 2};

http::Address to_advertise(const HttpSettings& settings, const http::Address& address) {
  if (settings.advertise) return *settings.advertise;
  if (!http::is_wildcard(address.host)) return {settings.listen->host, 0};
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return {name.data(), 0};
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

struct Site::Route {
  enum class Pace {
    /// A health check, which needs no token either.
    probe,
    /// It is tried on the server's own thread first.
    mostly_quick,
    slow,
  };

  std::string_view path;
  http::Response (Site::*answer)(const Target&, Haste) const;
  Pace pace;
  Lane lane = for_watching;
};

Site::Site(Front& front, const HttpSettings& settings, std::string identity)
    : front_(front),
      identity_(std::move(identity)),
      address_(http::resolved(*settings.listen)),
      advertised_(to_advertise(settings, address_)),
      admittance_(address_, advertised_.host, settings.token),
      server_(address_, [this](const http::Request& request) { return handle(request); }, lane_threads, {}) {
  server_.start();
}

std::string Site::advertised() const {
  return http::Address{advertised_.host, advertised_.port != 0 ? advertised_.port : server_.address().port}.text();
}

http::Reply Site::handle(const http::Request& request) const {
  using enum Route::Pace;
  static constexpr std::array<Route, 10> routes{{
      {"/healthz", &Site::alive, probe},
      {"/readyz", &Site::ready, probe},
      {"/stores/{store}/keys/{key}", &Site::key, mostly_quick, for_keys},
      {"/stores/{store}", &Site::keys, slow, for_pages},
      {"/stores", &Site::stores, mostly_quick},
      {"/metrics", &Site::scrape, slow, for_peers},
      {"/overview", &Site::show_overview, slow},
      {"/", &Site::show_page, mostly_quick},
      {peer_read_route, &Site::peer_read, mostly_quick, for_peers},
      {peer_status_route, &Site::peer_status, slow, for_peers},
  }};
  return or_refusal([&]() -> http::Reply {
    if (auto refusal = admittance_.check_host(request)) return *std::move(refusal);
    Target target(request.target);
    const auto* route = std::ranges::find_if(routes, [&](const Route& each) { return target.matches(each.path); });
    if (route == routes.end() || route->pace != probe) {
      if (auto refusal = admittance_.check_token(request)) return *std::move(refusal);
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
      if (route->pace != slow) return (this->*route->answer)(target, Haste::at_once);
    } catch (const TakesLonger&) {  // NOLINT(bugprone-empty-catch): it goes to its lane
    }
    return http::Later{route->lane, [this, route, asked = std::move(target)] {
                         return or_refusal([&] { return (this->*route->answer)(asked, Haste::usual); });
                       }};
  });
}

WorkerStatus Site::status() const {
  return {identity_, std::string(to_string(front_.board.state)), front_.board.stuck(), front_.board.report()};
}

http::Response Site::alive(const Target& /*target*/, Haste /*haste*/) const {
  if (const std::string stuck = front_.board.stuck(); !stuck.empty()) return http::failure(503, stuck);
  return http::json(fmt::format(R"({{"state":"{}"}})", to_string(front_.board.state)));
}

http::Response Site::ready(const Target& target, Haste haste) const {
  const WorkerState state = front_.board.state;
  if (state == WorkerState::running) return alive(target, haste);
  return http::failure(503, fmt::format("the worker is {}", to_string(state)));
}

http::Response Site::show_page(const Target& /*target*/, Haste /*haste*/) const {
  return {200, {{"Content-Type", "text/html; charset=utf-8"}, {"X-Frame-Options", "DENY"}}, page("null")};
}

http::Response Site::show_overview(const Target& /*target*/, Haste /*haste*/) const {
  return http::json(overview(front_.plan, front_.queries, status(), advertised(), true));
}

http::Response Site::scrape(const Target& /*target*/, Haste /*haste*/) const {
  Exposition exposition;
  expose_worker(front_.plan, status(), front_.showcase, exposition);
  front_.metrics.expose(exposition);
  return {200, {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}, exposition.text()};
}

http::Response Site::stores(const Target& /*target*/, Haste /*haste*/) const {
  return http::json(R"({"stores":)" + as_json(list_stores(front_.queries)) + '}');
}

http::Response Site::keys(const Target& target, Haste haste) const { return read_page(front_.queries, target, haste); }

http::Response Site::key(const Target& target, Haste haste) const { return read_key(front_.queries, target, haste); }

// The address of a worker that has gone may be another application's by now.
void Site::require_own_application(const Target& target) const {
  if (target.parameter("app") != front_.plan.app_id())
    throw Unavailable(fmt::format("this is a worker of another application, '{}'", front_.plan.app_id()));
}

http::Response Site::peer_read(const Target& target, Haste haste) const {
  require_own_application(target);
  PeerQuestion asked{};
  try {
    asked = from_json<PeerQuestion>(target.parameter("q").value_or(""));
  } catch (const BadRecord& bad) {
    throw BadQuery(fmt::format("q: {}", bad.what()));
  }
  return http::json(as_json(front_.queries.answer_peer(asked, haste)));
}

http::Response Site::peer_status(const Target& target, Haste /*haste*/) const {
  require_own_application(target);
  return http::json(as_json(status()));
}

}  // namespace millrace::detail
