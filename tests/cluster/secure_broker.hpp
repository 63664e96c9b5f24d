#pragma once

#include "support/broker.hpp"

/// A broker with ACLs and with a listener for each way to log in. Three clients may do anything: the user `trusted`,
/// the holder of the broker's own certificate, and anyone on the plain listener. The user `limited` may do only what it
/// is granted.
class SecureBroker {
 public:
  static constexpr const char* password = "correct-horse-battery";

  /// Returns the broker that all tests of this process share. The first call starts it.
  static SecureBroker& shared();

  /// These return flags for a worker. The flags read each secret from a file.
  [[nodiscard]] Lines trust() const;
  [[nodiscard]] Lines certificate_login() const;
  [[nodiscard]] Lines scram_login(const std::string& user, const std::string& secret = password) const;
  [[nodiscard]] Lines oauth_login() const;

  /// The broker's files are `keys.p12` and `authority.pem`. A test may add its own.
  [[nodiscard]] std::string path(const std::string& name) const { return files_.path() / name; }

  const Broker::Listener tls{"TLS", "SSL"};
  const Broker::Listener scram{"SCRAM", "SASL_SSL"};
  const Broker::Listener oauth{"OAUTH", "SASL_SSL"};

 private:
  SecureBroker();
  [[nodiscard]] Lines make_settings() const;

  [[nodiscard]] std::string secret_file(const std::string& secret) const;

  millrace::detail::TemporaryDirectory files_;

 public:
  Broker broker;
};
