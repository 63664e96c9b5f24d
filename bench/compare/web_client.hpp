#pragma once

#include <string>

namespace compare {

/// One that nothing listens at just now.
int unused_port();

/// One connection to a worker on loopback. It does little, so that a benchmark measures the server.
class WebClient {
 public:
  /// Throws if nothing listens there.
  explicit WebClient(int port);
  WebClient(const WebClient&) = delete;
  WebClient& operator=(const WebClient&) = delete;
  ~WebClient();

  void ask(const std::string& target) const;
  /// Waits for the answer, with its head. It lasts until the next call.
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
