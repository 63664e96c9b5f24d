#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "support/socket.hpp"

/// Passes connections from one loopback port to another, and spoils them on demand.
///
/// A fault is for the connections whose first bytes hold the text `client`, as Kafka's hold the client id. An empty
/// text means all. Each returns how many open connections it hit.
class Proxy {
 public:
  using Milliseconds = std::chrono::milliseconds;

  explicit Proxy(int target_port, int own_port = free_port());

  [[nodiscard]] int port() const { return port_; }

  [[nodiscard]] int count(const std::string& client);
  /// How many Kafka requests all clients have sent, by API key.
  [[nodiscard]] std::map<int, int> requests();
  /// Closes them, and drops what they hold.
  int cut(const std::string& client);
  /// For a time, holds back all that passes by `lag`, on new connections too. What a client sent still arrives after
  /// that client has hung up.
  int delay(const std::string& client, Milliseconds lag, Milliseconds lasting);
  /// Lets requests through but no answers, until the connection is cut.
  int drop_answers(const std::string& client);

 private:
  using Clock = std::chrono::steady_clock;

  struct Chunk {
    Clock::time_point due;
    /// Empty for the end of the stream.
    std::string bytes;
  };

  /// One end of a connection, with what it has sent.
  struct Side {
    Socket socket;
    std::deque<Chunk> sent;
    bool ended = false;
  };

  struct Connection {
    Side client;
    Side server;
    std::string greeting;
    bool drops_answers = false;
    bool closed = false;
    /// The bytes that have come of the next request's size and API key, and how many the last request still lacks.
    std::vector<std::uint8_t> request_head;
    std::size_t request_rest = 0;

    [[nodiscard]] bool is_of(const std::string& name) const { return greeting.find(name) != std::string::npos; }
  };

  struct Delay {
    std::string client;
    Milliseconds lag{};
    Clock::time_point until;
  };

  /// Sets the flag on each of the client's connections, and returns how many there are.
  int set_flag(const std::string& client, bool Connection::* flag);
  void serve(const std::stop_token& stop);
  [[nodiscard]] Milliseconds time_to_next_delivery() const;
  void receive(Connection& connection, Side& side);
  void count_requests(Connection& connection, std::string_view bytes);
  static void deliver(Connection& connection, Side& from, const Side& to);

  int target_port_;
  int port_;
  Socket listener_ = Socket::listen(port_);
  std::mutex mutex_;
  std::list<Connection> connections_;
  Delay delay_;
  std::map<int, int> requests_;
  std::jthread thread_;
};
