#include "support/proxy.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <stdexcept>
#include <vector>

#include <poll.h>
#include <sys/socket.h>

Proxy::Proxy(int target_port, int own_port) : target_port_(target_port), port_(own_port) {
  if (!listener_) throw std::runtime_error("the proxy cannot listen on " + loopback(port_));
  thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

int Proxy::count(const std::string& client) {
  const std::scoped_lock lock(mutex_);
  return static_cast<int>(std::ranges::count_if(connections_, [&](const auto& one) { return one.is_of(client); }));
}

std::map<int, int> Proxy::requests() {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

int Proxy::cut(const std::string& client) { return set_flag(client, &Connection::closed); }

int Proxy::delay(const std::string& client, Milliseconds lag, Milliseconds lasting) {
  const int hit = count(client);
  const std::scoped_lock lock(mutex_);
  delay_ = {client, lag, Clock::now() + lasting};
  return hit;
}

int Proxy::drop_answers(const std::string& client) { return set_flag(client, &Connection::drops_answers); }

int Proxy::set_flag(const std::string& client, bool Connection::* flag) {
  const std::scoped_lock lock(mutex_);
  int hit = 0;
  for (Connection& connection : connections_) {
    if (!connection.is_of(client)) continue;
    connection.*flag = true;
    ++hit;
  }
  return hit;
}

// Only this thread adds and removes connections, so their positions in `watched` stay valid during the poll.
void Proxy::serve(const std::stop_token& stop) {
  std::vector<pollfd> watched{{listener_.get(), POLLIN}};
  while (!stop.stop_requested()) {
    ::poll(watched.data(), watched.size(), static_cast<int>(time_to_next_delivery().count()));
    const std::scoped_lock lock(mutex_);
    auto event = watched.begin() + 1;
    for (Connection& connection : connections_) {
      if (event++->revents != 0) receive(connection, connection.client);
      if (event++->revents != 0) receive(connection, connection.server);
      deliver(connection, connection.client, connection.server);
      if (!connection.drops_answers) deliver(connection, connection.server, connection.client);
    }
    connections_.remove_if([](const Connection& connection) { return connection.closed; });
    if (Socket client = watched.front().revents != 0 ? listener_.accept() : Socket()) {
      if (Socket server = Socket::connect(target_port_)) {
        connections_.push_back({{std::move(client)}, {std::move(server)}});
      }
    }

    watched.resize(1);
    for (const Connection& connection : connections_) {
      for (const Side* side : {&connection.client, &connection.server}) {
        watched.push_back({side->ended ? -1 : side->socket.get(), POLLIN});
      }
    }
  }
}

Proxy::Milliseconds Proxy::time_to_next_delivery() const {
  const Clock::time_point now = Clock::now();
  Clock::time_point next = now + Milliseconds(10);
  for (const Connection& connection : connections_) {
    for (const Side* side : {&connection.client, &connection.server}) {
      if (!side->sent.empty()) next = std::min(next, side->sent.front().due);
    }
  }
  return std::max(std::chrono::ceil<Milliseconds>(next - now), Milliseconds(1));
}

void Proxy::receive(Connection& connection, Side& side) {
  std::array<char, 1 << 16> buffer;
  const ssize_t size = ::recv(side.socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
  side.ended = size <= 0;
  Chunk& chunk = side.sent.emplace_back(Clock::now(), std::string(buffer.data(), side.ended ? 0 : size));
  if (connection.greeting.empty()) connection.greeting = chunk.bytes;
  if (chunk.due < delay_.until && connection.is_of(delay_.client)) chunk.due += delay_.lag;
  if (&side == &connection.client) count_requests(connection, chunk.bytes);
}

// A request starts with its size in four bytes, and then its API key in two.
void Proxy::count_requests(Connection& connection, std::string_view bytes) {
  auto& head = connection.request_head;
  while (bytes.size() > connection.request_rest) {
    bytes.remove_prefix(std::exchange(connection.request_rest, 0));
    head.push_back(static_cast<std::uint8_t>(bytes.front()));
    bytes.remove_prefix(1);
    if (head.size() < 6) continue;
    ++requests_[head[4] << 8 | head[5]];
    connection.request_rest = (std::size_t{head[0]} << 24 | head[1] << 16 | head[2] << 8 | head[3]) - 2;
    head.clear();
  }
  connection.request_rest -= bytes.size();
}

void Proxy::deliver(Connection& connection, Side& from, const Side& to) {
  while (!connection.closed && !from.sent.empty() && from.sent.front().due <= Clock::now()) {
    std::string& bytes = from.sent.front().bytes;
    if (bytes.empty()) {
      connection.closed = true;
      return;
    }
    const ssize_t size = ::send(to.socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
    // If the other end has closed, the bytes are dropped. The next read from that end notices the close.
    bytes.erase(0, size < 0 ? bytes.size() : size);
    if (bytes.empty()) from.sent.pop_front();
  }
}
