#pragma once

#include <string>
#include <vector>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/connectors/elasticsearch/elasticsearch.hpp>
#include <millrace/connectors/http/client.hpp>

namespace millrace::detail::elasticsearch {

/// The cluster's answer to a request, or to one item of a bulk request.
struct Answer {
  [[nodiscard]] bool is_ok() const { return status / 100 == 2; }
  /// Returns the text at a dotted path in the body, or an empty string.
  [[nodiscard]] std::string text(std::string_view path) const;
  /// Returns the status, with the server's reason if it has given one.
  [[nodiscard]] std::string cause() const;

  int status = 0;
  Json body;
};

/// Throws `PermanentFailure` if the answer calls the request invalid, and otherwise `Error`.
[[noreturn]] void fail(std::string_view doing, const Answer& answer);

/// Sends requests to a cluster, with the login. No message has the password or the API key.
class Cluster {
 public:
  /// Throws `SetupError`.
  explicit Cluster(const ElasticsearchOptions& options);

  /// Tries the hosts in turn, so the cluster may get the request more than once. Throws `Error` if none answers.
  Answer send(std::string method, std::string target, std::string body = {});
  /// Sends the request at most once. Throws `Error` if no answer comes, and the request may then still take effect.
  Answer send_once(std::string method, std::string target, std::string body);

 private:
  Answer exchange(const http::Request& request, bool may_resend);
  [[nodiscard]] http::Request request_of(std::string method, std::string target, std::string body) const;

  http::Client client_;
  std::vector<http::Endpoint> hosts_;
  std::size_t current_ = 0;
  std::string authorization_;
};

}  // namespace millrace::detail::elasticsearch
