#pragma once

#include <string>
#include <utility>

/// A TCP socket on 127.0.0.1, which child processes do not inherit. It converts to false if it could not be opened.
class Socket {
 public:
  Socket() = default;
  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&& other) noexcept;
  ~Socket();

  static Socket listen(int port);
  static Socket connect(int port);
  [[nodiscard]] Socket accept() const;

  explicit operator bool() const { return descriptor_ >= 0; }
  [[nodiscard]] int get() const { return descriptor_; }

 private:
  explicit Socket(int descriptor);

  int descriptor_ = -1;
};

/// Returns a free port that earlier calls have not returned. The port is below the range that the kernel uses for
/// outgoing connections.
int free_port();

/// Returns `127.0.0.1:PORT`.
std::string loopback(int port);
