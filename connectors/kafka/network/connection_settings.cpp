#include <millrace/connectors/kafka/network/connection_settings.hpp>

#include <algorithm>
#include <array>

#include <boost/algorithm/string.hpp>
#include <boost/url/authority_view.hpp>
#include <fmt/format.h>

#include <millrace/connectors/kafka/client/config.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::kafka {
namespace {

constexpr std::int32_t default_port = 9092;

constexpr std::array<std::pair<const char*, std::string TlsSettings::*>, 13> tls_texts{{
    {"ssl.ca.location", &TlsSettings::ca_location},
    {"ssl.ca.pem", &TlsSettings::ca_pem},
    {"ssl.crl.location", &TlsSettings::crl_location},
    {"ssl.certificate.location", &TlsSettings::certificate_location},
    {"ssl.certificate.pem", &TlsSettings::certificate_pem},
    {"ssl.key.location", &TlsSettings::key_location},
    {"ssl.key.pem", &TlsSettings::key_pem},
    {"ssl.key.password", &TlsSettings::key_password},
    {"ssl.keystore.location", &TlsSettings::keystore_location},
    {"ssl.keystore.password", &TlsSettings::keystore_password},
    {"ssl.cipher.suites", &TlsSettings::cipher_suites},
    {"ssl.curves.list", &TlsSettings::curves_list},
    {"ssl.sigalgs.list", &TlsSettings::sigalgs_list},
}};

// A setting whose name has one of the sensitive words is supported only if it is listed here. That also covers the
// security settings that a later librdkafka adds.
bool is_supported(const std::string& name) {
  constexpr std::array<std::string_view, 7> sensitive{"ssl", "tls", "sasl", "security", "plugin", "prox", "dns"};
  constexpr std::array<std::string_view, 7> implemented{"security.protocol",
                                                        "sasl.mechanism",
                                                        "sasl.mechanisms",
                                                        "sasl.username",
                                                        "sasl.password",
                                                        "enable.ssl.certificate.verification",
                                                        "ssl.endpoint.identification.algorithm"};
  return std::ranges::none_of(sensitive, [&](std::string_view word) { return name.find(word) != std::string::npos; }) ||
         std::ranges::count(implemented, name) > 0 ||
         std::ranges::any_of(tls_texts, [&](const auto& text) { return name == text.first; });
}

// The list has the form that librdkafka takes: `[PROTOCOL://]HOST[:PORT]`, separated by commas or spaces. librdkafka
// has already complained of any other entry.
std::vector<BrokerAddress> parse_brokers(const std::string& list, const std::string& protocol) {
  std::vector<std::string> entries;
  boost::split(entries, list, boost::is_any_of(", "));
  std::vector<BrokerAddress> brokers;
  for (std::string_view entry : entries) {
    if (const std::size_t end = entry.find("://"); end != std::string_view::npos) {
      if (!boost::iequals(entry.substr(0, end), protocol)) continue;
      entry.remove_prefix(end + 3);
    }
    const auto address = boost::urls::parse_authority(entry.substr(0, entry.find('/')));
    if (entry.empty() || !address) continue;
    brokers.push_back({address->host().empty() ? "localhost" : address->host_address(),
                       address->has_port() ? address->port_number() : default_port});
  }
  if (brokers.empty()) throw SetupError(fmt::format("--brokers {} has no address of the form HOST:PORT", list));
  return brokers;
}

}  // namespace

ConnectionSettings::ConnectionSettings(const KafkaSettings& settings) {
  const Config config(settings, {{"socket.timeout.ms", "15000"}});
  const std::string protocol = config.text("security.protocol");
  bootstrap = parse_brokers(config.text("metadata.broker.list"), protocol);
  client_id = config.text("client.id");
  address_family = config.text("broker.address.family");
  receive_buffer = config.number("socket.receive.buffer.bytes");
  send_buffer = config.number("socket.send.buffer.bytes");
  timeout = Duration(config.number("socket.timeout.ms"));

  if (protocol.ends_with("ssl")) {
    tls = {.verifies_certificate = config.text("enable.ssl.certificate.verification") != "false",
           .verifies_host_name = config.text("ssl.endpoint.identification.algorithm") != "none"};
    for (const auto& [name, member] : tls_texts) (*tls).*member = config.text(name);
  }
  if (protocol.starts_with("sasl")) {
    sasl = {config.text("sasl.mechanisms"), config.text("sasl.username"), config.text("sasl.password"),
            settings.oauth_token};
  }
}

std::optional<std::string> unsupported_setting(const KafkaSettings& settings) {
  const Config config(settings);
  if (config.text("security.protocol").starts_with("sasl")) {
    const std::string mechanism = config.text("sasl.mechanisms");
    if (mechanism == "OAUTHBEARER" && !settings.oauth_token) return "OAUTHBEARER with a token that librdkafka gets";
    constexpr std::array<std::string_view, 4> implemented{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"};
    if (std::ranges::count(implemented, mechanism) == 0)
      return mechanism == "GSSAPI" ? "Kerberos" : "this -X sasl.mechanism";
  }
  if (config.text("ssl.ca.location") == "probe") return "-X ssl.ca.location=probe";
  for (const auto& [name, value] : settings.properties) {
    if (!is_supported(name)) return "-X " + name;
  }
  return std::nullopt;
}

}  // namespace millrace::detail::kafka
