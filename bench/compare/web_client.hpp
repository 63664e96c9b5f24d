#pragma once

#include <string>

namespace compare {

/// Returns a port on which nothing is listening at the moment.
int unused_port();

/// One HTTP connection to a worker on loopback. The client is minimal, so that a benchmark measures the server.
class WebClient {
 public:
  /// Throws if nothing listens on the port.
  explicit WebClient(int port);
  WebClient(const WebClient&) = delete;
  WebClient& operator=(const WebClient&) = delete;
  ~WebClient();

  void ask(const std::string& target) const;
  /// Waits for the response and returns it, headers included. The reference is valid until the next call.
  const std::string& answer();
  const std::string& get(const std::string& target) {
    ask(target);
    return answer();
  }

 private:
  int socket_;
  std::string answer_;
};

[[nodiscard]] inline bool is_ok(const std::string& answer) { return answer.starts_with("HTTP/1.1 200"); }

}  // namespace compare
