#include <millrace/connectors/kafka/client/connections.hpp>

#include <cerrno>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

namespace millrace::detail::kafka {
namespace {

// Whether the last traffic on the socket was a response, and that response came some time ago.
bool is_idle(int socket) {
  constexpr unsigned least_silence_ms = 250;
  tcp_info info{};
  socklen_t size = sizeof info;
  return ::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 && info.tcpi_state == TCP_ESTABLISHED &&
         info.tcpi_last_data_recv >= least_silence_ms && info.tcpi_last_data_recv <= info.tcpi_last_data_sent;
}

}  // namespace

// The object is never destroyed, because a client that was abandoned in a hung call may outlive `main`.
Connections& Connections::of_process() {
  static auto* const connections = new Connections;
  return *connections;
}

int Connections::connect(int socket, const sockaddr* address, int length, const std::string& broker,
                         const Client* owner) {
  const std::scoped_lock lock(mutex_);
  open_[socket] = {broker, owner};
  return ::connect(socket, address, length) == 0 || errno == EINPROGRESS ? 0 : errno;
}

int Connections::close(int socket) {
  const std::scoped_lock lock(mutex_);
  open_.erase(socket);
  return ::close(socket);
}

void Connections::shut_down_all_to(const std::string& broker) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [socket, connection] : open_) {
    if (connection.broker == broker) ::shutdown(socket, SHUT_RDWR);
  }
}

void Connections::shut_down_idle_one_of(const Client& owner) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [socket, connection] : open_) {
    if (connection.owner == &owner && is_idle(socket) && ::shutdown(socket, SHUT_RDWR) == 0) return;
  }
}

}  // namespace millrace::detail::kafka
