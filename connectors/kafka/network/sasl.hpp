#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/connectors/kafka/network/connection_settings.hpp>

namespace millrace::detail::kafka {

/// The client's side of one SASL exchange.
class SaslExchange {
 public:
  virtual ~SaslExchange() = default;

  /// Returns the reply to the broker's challenge, or nothing once the exchange is complete. The first challenge is
  /// empty. Throws `AuthenticationError`.
  [[nodiscard]] virtual std::optional<std::string> respond(std::string_view challenge) = 0;
};

/// The credentials for PLAIN, SCRAM or OAUTHBEARER, which the connections of one fetcher share.
class SaslCredentials {
 public:
  explicit SaslCredentials(SaslSettings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] const std::string& mechanism() const { return settings_.mechanism; }
  /// It may wait for the program to give a new token, and is safe from any thread. Throws `AuthenticationError`.
  [[nodiscard]] std::unique_ptr<SaslExchange> begin_exchange();

 private:
  OAuthToken current_token();

  const SaslSettings settings_;
  std::mutex mutex_;
  OAuthToken token_;
  Time renew_token_at_ = time_before_all;
};

/// Starts a SCRAM exchange (RFC 5802) with this client nonce.
[[nodiscard]] std::unique_ptr<SaslExchange> begin_scram(const SaslSettings& settings, std::string nonce);

}  // namespace millrace::detail::kafka
