#include "support/web_server.hpp"

#include <array>

#include <fmt/format.h>
#include <sys/socket.h>

namespace {

bool is_whole(const std::string& request) {
  constexpr std::string_view length_header = "Content-Length: ";
  const std::size_t head = request.find("\r\n\r\n");
  if (head == std::string::npos) return false;
  const std::size_t length = request.find(length_header);
  return length > head || request.size() - head - 4 >= std::stoul(request.substr(length + length_header.size()));
}

}  // namespace

WebServer::WebServer(std::function<Answer(const std::string&)> answer) : answer_(std::move(answer)) {}

WebServer::~WebServer() {
  stopping_ = true;
  std::ignore = Socket::connect(port_);
}

std::vector<std::string> WebServer::accepted() const {
  const std::scoped_lock lock(mutex_);
  return accepted_;
}

void WebServer::serve() {
  std::vector<Socket> waiting;
  while (!stopping_) {
    Socket client = listener_.accept();
    std::string request;
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; !is_whole(request) && (size = ::recv(client.get(), buffer.data(), buffer.size(), 0)) > 0;)
      request.append(buffer.data(), size);
    if (!is_whole(request)) continue;
    const std::scoped_lock lock(mutex_);
    const auto [status, body] = answer_(request);
    if (status == 200) accepted_.push_back(request);
    const std::string reply = fmt::format("HTTP/1.1 {} \r\nContent-Length: {}\r\n\r\n{}", status, body.size(), body);
    if (status == 0) {
      waiting.push_back(std::move(client));
    } else {
      ::send(client.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
    }
  }
}
