#include <millrace/connectors/kafka/client/security_check.hpp>

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include <millrace/connectors/kafka/client/config.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::kafka {
namespace {

// Without a protocol, librdkafka connects in plain text and does not log in, whatever else is set.
void require_protocol(const Properties& properties) {
  if (properties.contains("security.protocol")) return;
  for (const auto& [name, value] : properties) {
    if (!name.starts_with("ssl.") && !name.starts_with("sasl.")) continue;
    throw SetupError(
        fmt::format("-X {} has no effect without -X security.protocol. Set that to ssl, sasl_ssl or sasl_plaintext. To "
                    "connect without encryption and without a login, set it to plaintext",
                    name));
  }
}

void require_tls_files(const Config& config) {
  for (const char* name : {"ssl.ca.location", "ssl.crl.location", "ssl.certificate.location", "ssl.key.location",
                           "ssl.keystore.location"}) {
    const std::string path = config.text(name);
    std::error_code unknown;
    // The path is not shown, because it may be a secret that was given under the wrong name.
    if (!path.empty() && path != "probe" && !std::filesystem::exists(path, unknown) && !unknown)
      throw SetupError(fmt::format("-X {}: there is no such file", name));
  }
}

void require_login(const KafkaSettings& settings, const Config& config) {
  const auto is_given = [&](std::string_view start) {
    return std::ranges::any_of(settings.properties, [&](const auto& given) { return given.first.starts_with(start); });
  };
  if (is_given("sasl.username") && !is_given("sasl.mechanism") && !is_given("sasl.kerberos.")) {
    throw SetupError(
        "-X sasl.username needs -X sasl.mechanism, such as SCRAM-SHA-512 or PLAIN. The default is Kerberos, which uses "
        "no user name");
  }
  if (config.text("sasl.mechanisms") == "OAUTHBEARER" && !settings.oauth_token && !is_given("sasl.oauthbearer.") &&
      !is_given("enable.sasl.oauthbearer.") && !is_given("plugin.")) {
    throw SetupError(
        "-X sasl.mechanism=OAUTHBEARER needs a token. Pass --oauth-token-file, or give mr::main an oauth_token "
        "callback");
  }
}

}  // namespace

void check_security_settings(const KafkaSettings& settings) {
  const Config config(settings);
  require_protocol(settings.properties);
  const std::string protocol = config.text("security.protocol");
  if (protocol.ends_with("ssl")) require_tls_files(config);
  if (protocol.starts_with("sasl")) require_login(settings, config);
}

}  // namespace millrace::detail::kafka
