#include "support/socket.hpp"

#include <atomic>
#include <random>
#include <stdexcept>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

namespace {

// `attach` is bind or connect.
bool attach_to(int port, int descriptor, int (*attach)(int, const sockaddr*, socklen_t)) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port)), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return attach(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

Socket::Socket(int descriptor) : descriptor_(descriptor) {
  const int on = 1;
  if (descriptor >= 0) ::setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Socket& Socket::operator=(Socket&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

Socket::~Socket() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Socket Socket::listen(int port) {
  Socket socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!attach_to(port, socket.get(), &::bind) || ::listen(socket.get(), SOMAXCONN) != 0) return {};
  return socket;
}

Socket Socket::connect(int port) {
  Socket socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!attach_to(port, socket.get(), &::connect)) return {};
  return socket;
}

Socket Socket::accept() const { return Socket(::accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC)); }

int free_port() {
  constexpr unsigned first = 20000;
  constexpr unsigned count = 12000;
  static std::atomic<unsigned> next = std::random_device()() % count;
  for (unsigned tried = 0; tried < count; ++tried) {
    const auto port = static_cast<int>(first + next++ % count);
    if (Socket::listen(port)) return port;
  }
  throw std::runtime_error("no port is free");
}

std::string loopback(int port) { return "127.0.0.1:" + std::to_string(port); }
