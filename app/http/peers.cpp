#include <millrace/app/http/peers.hpp>

#include <fmt/format.h>

#include <millrace/app/http/as_json.hpp>

namespace millrace::detail {
namespace {

constexpr Duration peer_timeout{2000};

}  // namespace

http::Response Peers::send(const std::string& address, const http::Request& request) {
  constexpr std::string_view secure = "https://";
  const bool asks_for_tls = address.starts_with(secure);
  const std::string name = http::Address::parse(address.substr(asks_for_tls ? secure.size() : 0)).text();
  const http::Endpoint peer{
      .name = name, .url = (tls_.enabled || asks_for_tls ? "https://" : "http://") + name, .ca_file = tls_.ca_file};
  std::unique_lock lock(mutex_);
  if (const auto silence = silent_.find(address);
      silence != silent_.end() && std::exchange(silence->second.being_tried, true))
    throw Unavailable(silence->second.cause);
  lock.unlock();
  const auto began = std::chrono::steady_clock::now();
  try {
    http::Response response = client_.send(peer, request, peer_timeout);
    lock.lock();
    silent_.erase(address);
    return response;
  } catch (const http::Unreachable& error) {
    lock.lock();
    silent_.erase(address);
    if (std::chrono::steady_clock::now() - began > peer_timeout / 2) silent_[address].cause = error.what();
    throw;
  }
}

template <class Answer>
Answer Peers::get(const std::string& address, std::string_view route, const std::string& parameters) {
  http::Request request{.target = fmt::format("{}?app={}{}", route, http::escaped(app_id_), parameters)};
  if (!token_.empty()) request.fields.emplace_back("Authorization", "Bearer " + token_);
  try {
    const http::Response response = send(address, request);
    if (response.status == 200) return from_json<Answer>(response.body);
    if (response.status == 401) throw Unavailable(address + " refuses this worker's token; give all the same one");
    const std::string cause = Json::parse(response.body)["error"].text();
    if (response.status == 400) throw BadQuery(cause);
    throw Unavailable(fmt::format("{} answers: {}", address, cause));
  } catch (const BadRecord& bad) {
    throw Unavailable(fmt::format("{} answers as no worker of this release would: {}", address, bad.what()));
  } catch (const SetupError& error) {
    throw Unavailable(error.what());
  } catch (const http::Unreachable& error) {
    throw Unavailable(error.what());
  }
}

QueryResult Peers::read(const std::string& address, const PeerQuery& question) {
  return get<QueryResult>(address, peer_read_route, "&q=" + http::escaped(as_json(question)));
}

WorkerStatus Peers::status(const std::string& address) { return get<WorkerStatus>(address, peer_status_route, ""); }

}  // namespace millrace::detail
