#include "web_client.hpp"

#include <array>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include <arpa/inet.h>
#include <unistd.h>

namespace compare {
namespace {

sockaddr_in on_loopback(int port) {
  return {
      .sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port)), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

int unused_port() {
  const int probe = ::socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address = on_loopback(0);
  socklen_t size = sizeof address;
  const bool found = ::bind(probe, reinterpret_cast<sockaddr*>(&address), size) == 0 &&
                     ::getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size) == 0;
  ::close(probe);
  if (!found) throw std::runtime_error("could not find a free port");
  return ntohs(address.sin_port);
}

WebClient::WebClient(int port) : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address = on_loopback(port);
  if (::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return;
  ::close(socket_);
  throw std::runtime_error("the worker does not listen");
}

WebClient::~WebClient() { ::close(socket_); }

void WebClient::ask(const std::string& target) const {
  const std::string request = "GET " + target + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
  if (::send(socket_, request.data(), request.size(), MSG_NOSIGNAL) != std::ssize(request))
    throw std::runtime_error("the worker has hung up");
}

const std::string& WebClient::answer() {
  answer_.clear();
  for (std::size_t whole = std::string::npos; answer_.size() < whole;) {
    std::array<char, 16384> buffer;
    const ssize_t size = ::recv(socket_, buffer.data(), buffer.size(), 0);
    if (size <= 0) throw std::runtime_error("the worker has hung up");
    answer_.append(buffer.data(), size);
    const std::size_t head = answer_.find("\r\n\r\n");
    if (head != std::string::npos)
      whole = head + 4 + std::strtoul(&answer_[answer_.find("Content-Length:") + 15], nullptr, 10);
  }
  return answer_;
}

}  // namespace compare
