#pragma once

#include <map>
#include <mutex>
#include <string>

struct sockaddr;

namespace millrace::detail::kafka {

class Client;

/// The sockets of all Kafka clients in this process. librdkafka has no call that drops a connection, but it copes with
/// one that ends, and so this can end them. Safe from any thread.
class Connections {
 public:
  [[nodiscard]] static Connections& of_process();

  /// For librdkafka's callbacks. `broker` is `HOST:PORT`. Returns 0 or an `errno`.
  int connect(int socket, const sockaddr* address, int length, const std::string& broker, const Client& owner);
  int close(int socket);

  /// Ends all connections to that broker, which fails the requests that wait on them.
  void shut_down_all_to(const std::string& broker) const;
  /// Ends one of the client's connections that has been silent since an answer, if it has one.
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
