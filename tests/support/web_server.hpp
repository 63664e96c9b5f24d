#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "support/socket.hpp"

/// An HTTP server on loopback, which answers one request at a time.
class WebServer {
 public:
  struct Answer {
    int status = 200;
    std::string body;
  };

  /// `answer` is called with each complete request. If it returns the status 0, the client gets no response.
  explicit WebServer(std::function<Answer(const std::string& request)> answer);
  ~WebServer();

  [[nodiscard]] std::string address() const { return loopback(port_); }
  /// Returns the requests that were answered with 200.
  [[nodiscard]] std::vector<std::string> accepted() const;

 private:
  void serve();

  std::function<Answer(const std::string&)> answer_;
  int port_ = free_port();
  Socket listener_ = Socket::listen(port_);
  std::atomic<bool> stopping_ = false;
  mutable std::mutex mutex_;
  std::vector<std::string> accepted_;
  std::jthread thread_{[this] { serve(); }};
};
