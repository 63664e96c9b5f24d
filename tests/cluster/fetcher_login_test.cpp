// The batch fetcher makes its own connections, so each way to log in is tried on it alone. The test's admin and
// producer use the plain listener.
#include <atomic>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "cluster/secure_broker.hpp"
#include "cluster/unsecured_token.hpp"
#include "support/partition_readings.hpp"

namespace {

using millrace::detail::Properties;

struct SecureReader {
  /// Returns whether the record arrives. It returns false once the log has `refusal`.
  bool reads(const std::string& address, const Properties& properties, const std::string& refusal = "cannot fetch") {
    cluster.produce(topic, {{.value = "secret"}});
    settings.brokers = address;
    settings.properties = properties;
    consumer.emplace(settings, cluster.admin, millrace::detail::kafka::Consumer::Until::stopped);
    reader = consumer->topic(topic).open({});
    REQUIRE(eventually([&] { return reading.read_from(*reader) || log.has(refusal); }));
    UNSCOPED_INFO(log.text());
    return !reading.values.empty();
  }

  [[nodiscard]] Properties with_certificate(Properties more = {}) const {
    more.insert({{"security.protocol", "ssl"},
                 {"ssl.ca.location", secure.path("authority.pem")},
                 {"ssl.keystore.location", secure.path("keys.p12")},
                 {"ssl.keystore.password", SecureBroker::password}});
    return more;
  }

  [[nodiscard]] Properties with_sasl(const std::string& mechanism, const std::string& password = "") const {
    return {{"security.protocol", "sasl_ssl"},
            {"ssl.ca.location", secure.path("authority.pem")},
            {"sasl.mechanism", mechanism},
            {"sasl.username", "trusted"},
            {"sasl.password", password}};
  }

  const SecureBroker& secure = SecureBroker::shared();
  CapturedLog log;
  Cluster cluster{secure.broker.address()};
  std::string topic = cluster.create("topic", 1);
  millrace::detail::KafkaSettings settings;
  std::optional<millrace::detail::kafka::Consumer> consumer;
  std::unique_ptr<millrace::detail::Reader> reader;
  Reading reading;
};

// Returns the broker's own key in PEM, encrypted with the broker's password.
std::string encrypted_key(const SecureBroker& secure) {
  const std::string password = std::string("pass:") + SecureBroker::password;
  const Outcome converted = run({"/usr/bin/env", "openssl", "pkcs12", "-nocerts", "-in", secure.path("keys.p12"),
                                 "-passin", password, "-passout", password});
  REQUIRE(converted.status == 0);
  return converted.out;
}

}  // namespace

TEST_CASE("The batch fetcher takes its certificates and its key as PEM, from files or as text", "[secure]") {
  SecureReader test;
  const std::string certificate = test.secure.path("authority.pem");
  write_file(test.secure.path("key.pem"), encrypted_key(test.secure));
  Properties properties{{"security.protocol", "ssl"}, {"ssl.key.password", SecureBroker::password}};
  const bool as_text = GENERATE(false, true);
  for (const auto& [name, file] :
       Properties{{"ssl.ca", certificate}, {"ssl.certificate", certificate}, {"ssl.key", test.secure.path("key.pem")}})
    properties[name + (as_text ? ".pem" : ".location")] = as_text ? read_file(file) : file;
  CHECK(test.reads(loopback(test.secure.tls.port), properties));
}

TEST_CASE("The batch fetcher refuses a broker of an unknown authority, unless told not to verify", "[secure]") {
  SecureReader test;
  const bool verifies = GENERATE(true, false);
  Properties properties = test.with_certificate({{"enable.ssl.certificate.verification", verifies ? "true" : "false"}});
  properties.erase("ssl.ca.location");
  CHECK(test.reads(loopback(test.secure.tls.port), properties, "certificate cannot be verified") != verifies);
}

TEST_CASE("The batch fetcher refuses a certificate for another host, unless told not to check", "[secure]") {
  SecureReader test;
  const std::string algorithm = GENERATE("https", "none");
  const Properties properties =
      test.with_certificate({{"ssl.endpoint.identification.algorithm", algorithm}, {"broker.address.family", "v4"}});
  CHECK(test.reads("localhost:" + std::to_string(test.secure.tls.port), properties, "hostname mismatch") ==
        (algorithm == "none"));
}

TEST_CASE("The batch fetcher logs in with the right password only, and never logs it", "[secure]") {
  SecureReader test;
  const std::string mechanism = GENERATE("PLAIN", "SCRAM-SHA-512");
  const std::string password = GENERATE(as<std::string>(), SecureBroker::password, "not-the-password");
  CHECK(test.reads(loopback(test.secure.scram.port), test.with_sasl(mechanism, password), "authentication failed") ==
        (password == SecureBroker::password));
  CHECK_FALSE(test.log.has(password));
}

TEST_CASE("The batch fetcher renews its session with new tokens, and keeps its connection", "[secure][slow]") {
  std::atomic<int> tokens = 0;
  SecureReader test;
  test.settings.oauth_token = [&] {
    ++tokens;
    const std::chrono::sys_seconds expires = from_now(std::chrono::seconds(3));
    return millrace::OAuthToken{.value = unsecured_token("trusted", expires), .expires = expires};
  };
  REQUIRE(test.reads(loopback(test.secure.oauth.port), test.with_sasl("OAUTHBEARER")));
  REQUIRE(eventually([&] { return tokens >= 4; }));
  test.cluster.produce(test.topic, {{.value = "later"}});
  CHECK(eventually([&] { return test.reading.read_from(*test.reader); }));
  CHECK_FALSE(test.log.has("cannot fetch"));
}
