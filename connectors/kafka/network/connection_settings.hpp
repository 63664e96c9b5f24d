#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/client/kafka_settings.hpp>
#include <millrace/connectors/kafka/protocol/messages.hpp>

namespace millrace::detail::kafka {

/// Each member has the meaning of the librdkafka setting `ssl.NAME`, and is empty if that is not set.
struct TlsSettings {
  std::string ca_location;
  std::string ca_pem;
  std::string crl_location;
  std::string certificate_location;
  std::string certificate_pem;
  std::string key_location;
  std::string key_pem;
  std::string key_password;
  std::string keystore_location;
  std::string keystore_password;
  std::string cipher_suites;
  std::string curves_list;
  std::string sigalgs_list;
  bool verifies_certificate = true;
  bool verifies_host_name = true;
};

struct SaslSettings {
  std::string mechanism;
  std::string username;
  std::string password;
  std::function<OAuthToken()> oauth_token;
};

/// What the user's `--brokers` and `-X` settings mean for a connection that librdkafka does not make.
struct ConnectionSettings {
  /// `unsupported_setting` must have found nothing. Throws `SetupError`.
  explicit ConnectionSettings(const KafkaSettings& settings);

  std::vector<BrokerAddress> bootstrap;
  std::string client_id;
  std::optional<TlsSettings> tls;
  std::optional<SaslSettings> sasl;
  /// `any`, `v4` or `v6`.
  std::string address_family;
  /// The sizes of the socket's buffers. Zero leaves them to the system.
  int receive_buffer = 0;
  int send_buffer = 0;
  /// A broker that owes an answer may be silent for this long.
  Duration timeout{};
};

/// Returns the first setting that only librdkafka's connections can honour, in words for the log. It shows no secret.
[[nodiscard]] std::optional<std::string> unsupported_setting(const KafkaSettings& settings);

}  // namespace millrace::detail::kafka
