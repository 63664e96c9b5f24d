#pragma once

#include <map>
#include <mutex>
#include <string>

#include <sys/socket.h>

namespace millrace::detail::kafka {

class Client;

/// A connection to a frozen broker sometimes has to be dropped, and librdkafka has no call for that. It does recover
/// from a connection that ends, so this class tracks the sockets of all Kafka clients in the process, and can shut them
/// down. Safe from any thread.
class Connections {
 public:
  [[nodiscard]] static Connections& of_process();

  /// These two implement librdkafka's socket callbacks. `broker` is `HOST:PORT`. `connect` returns 0 or an `errno`.
  int connect(int socket, const sockaddr* address, int length, const std::string& broker, const Client* owner);
  int close(int socket);

  /// Shuts down all connections to the broker, which fails the requests that are waiting on them.
  void shut_down_all_to(const std::string& broker) const;
  /// Shuts down one of the client's connections that has no request in flight, if there is such a connection.
  void shut_down_idle_one_of(const Client& owner) const;

 private:
  struct Connection {
    std::string broker;
    const Client* owner;
  };

  mutable std::mutex mutex_;
  std::map<int, Connection> open_;
};

}  // namespace millrace::detail::kafka
