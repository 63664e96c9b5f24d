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

/// Forwards connections from one loopback port to another, and injects network faults on demand.
///
/// A fault applies to the connections whose first bytes contain the text `client`. The first bytes of a Kafka
/// connection contain the client id. An empty text matches all connections. Each method that injects a fault returns
/// how many open connections it hit.
class Proxy {
 public:
  using Milliseconds = std::chrono::milliseconds;

  explicit Proxy(int target_port, int own_port = free_port());

  [[nodiscard]] int port() const { return port_; }

  [[nodiscard]] int count(const std::string& client);
  /// How many Kafka requests all clients have sent, by API key.
  [[nodiscard]] std::map<int, int> requests();
  /// Closes the connections, and drops any bytes that they have not delivered.
  int cut(const std::string& client);
  /// Delays all traffic by `lag` for the duration `lasting`, on new connections too. What a client has sent still
  /// arrives after that client has disconnected.
  int delay(const std::string& client, Milliseconds lag, Milliseconds lasting);
  /// Forwards requests but no responses, until the connection is cut.
  int drop_answers(const std::string& client);

 private:
  using Clock = std::chrono::steady_clock;

  struct Chunk {
    Clock::time_point due;
    /// An empty chunk marks the end of the stream.
    std::string bytes;
  };

  /// One end of a connection, with the bytes that it has sent and the proxy has not delivered yet.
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
    /// `request_head` collects the next request's size and API key. `request_rest` is the number of bytes of the
    /// current request that have not arrived yet.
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
