#pragma once

#include <string>
#include <vector>

#include <millrace/connectors/http/client.hpp>
#include <millrace/engine/metrics/report.hpp>
#include <millrace/engine/query/query.hpp>

namespace millrace::detail {

/// Workers of two releases may share a group, so any change to these requests or their responses needs a new version
/// number in the path.
inline constexpr std::string_view peer_read_route = "/peer/1/read";
inline constexpr std::string_view peer_status_route = "/peer/1/status";

/// The parameter `q` of `peer_read_route`.
struct PeerQuery {
  BOOST_HANA_DEFINE_STRUCT(PeerQuery, (StoreQuery, question), (std::vector<std::int32_t>, partitions));
};

/// The response of `peer_status_route`.
struct WorkerStatus {
  BOOST_HANA_DEFINE_STRUCT(WorkerStatus, (std::string, id), (std::string, state), (std::string, stuck),
                           (Report, report));
};

/// Whether the other workers are asked over TLS. If they are, a request is never sent without it, or to a worker whose
/// certificate is not valid for the address that it advertises.
struct PeerTls {
  bool enabled = false;
  /// Empty if the system's authorities are trusted.
  std::string ca_file;
};

/// Sends requests to the application's other workers. Each worker answers only for its own tasks. Safe from any thread.
///
/// Each call throws `Unavailable` if it gets no usable response within two seconds. While a worker keeps failing
/// slowly, only one call at a time waits for it and the rest fail at once, so that one silent worker cannot tie up all
/// the threads.
class Peers {
 public:
  Peers(std::string app_id, std::string token, PeerTls tls = {})
      : app_id_(std::move(app_id)), token_(std::move(token)), tls_(std::move(tls)) {}

  /// Also throws `BadQuery`.
  [[nodiscard]] QueryResult read(const std::string& address, const PeerQuery& question);
  [[nodiscard]] WorkerStatus status(const std::string& address);

 private:
  [[nodiscard]] http::Response send(const std::string& address, const http::Request& request);
  template <class Answer>
  Answer get(const std::string& address, std::string_view route, const std::string& parameters);

  std::string app_id_;
  std::string token_;
  PeerTls tls_;
  http::Client client_;

  struct Silence {
    std::string cause;
    bool being_tried = false;
  };
  std::mutex mutex_;
  /// The workers whose last request failed slowly, by address.
  std::map<std::string, Silence> silent_;
};

}  // namespace millrace::detail
