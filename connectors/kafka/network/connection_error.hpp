#pragma once

#include <stdexcept>

namespace millrace::detail::kafka {

/// A connection has failed or cannot be made. Another attempt may succeed.
class ConnectionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The TLS handshake or the SASL exchange has failed for a reason that an operator may have to fix.
class AuthenticationError : public ConnectionError {
 public:
  using ConnectionError::ConnectionError;
};

}  // namespace millrace::detail::kafka
