#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/connectors/kafka/client/security_check.hpp>
#include <millrace/connectors/kafka/network/connection_error.hpp>
#include <millrace/connectors/kafka/network/sasl.hpp>

using namespace millrace::detail;
using namespace millrace::detail::kafka;
using Catch::Matchers::ContainsSubstring;

namespace {

// The example of RFC 7677.
constexpr std::string_view challenge =
    "r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0,s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096";

std::unique_ptr<SaslExchange> begun_scram() {
  auto scram = begin_scram({"SCRAM-SHA-256", "user", "pencil"}, "rOprNGfwEbeRWgbNEkqO");
  CHECK(scram->respond("") == "n,,n=user,r=rOprNGfwEbeRWgbNEkqO");
  return scram;
}

std::string unsupported_in(const Properties& properties) {
  return unsupported_setting({.brokers = "127.0.0.1:1", .properties = properties}).value_or("nothing");
}

}  // namespace

TEST_CASE("SCRAM proves the password, and demands the broker's proof in return") {
  const auto scram = begun_scram();
  CHECK(scram->respond(challenge).value().ends_with(",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ="));
  CHECK_THROWS_AS(scram->respond("v=7rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4="), AuthenticationError);
  CHECK_THROWS_AS(scram->respond(""), AuthenticationError);
  CHECK_FALSE(scram->respond("v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4="));
}

TEST_CASE("SCRAM gives no proof for another nonce, or for a weak or endless hash") {
  const std::string own = "r=rOprNGfwEbeRWgbNEkqOx,s=AAAA,i=";
  const std::string refused = GENERATE_COPY(as<std::string>(), "r=other,s=AAAA,i=4096", own + "1", own + "2000000000");
  CHECK_THROWS_AS(begun_scram()->respond(refused), AuthenticationError);
}

TEST_CASE("A security setting that the batch fetcher lacks leaves the fetching to librdkafka") {
  CHECK(unsupported_in({{"security.protocol", "SASL_SSL"}, {"sasl.mechanism", "PLAIN"}, {"linger.ms", "1"}}) ==
        "nothing");
  CHECK(unsupported_in({{"security.protocol", "sasl_ssl"}}) == "Kerberos");
  CHECK(unsupported_in({{"security.protocol", "ssl"}, {"ssl.providers", "fips"}}) == "-X ssl.providers");
  CHECK(unsupported_in({{"ssl.ca.location", "probe"}}) == "-X ssl.ca.location=probe");
  CHECK_THAT(unsupported_in({{"security.protocol", "sasl_ssl"}, {"sasl.mechanism", "OAUTHBEARER"}}),
             ContainsSubstring("OAUTHBEARER"));
}

TEST_CASE("Security settings that would be ignored, or that cannot work, are refused with their cause") {
  const auto check = [](const Properties& properties) {
    check_security_settings({.brokers = "127.0.0.1:1", .properties = properties});
  };
  CHECK_THROWS_WITH(check({{"sasl.password", "secret"}}),
                    ContainsSubstring("without -X security.protocol") && !ContainsSubstring("secret"));
  CHECK_THROWS_WITH(check({{"ssl.ca.location", "/"}}), ContainsSubstring("without -X security.protocol"));
  CHECK_THROWS_WITH(check({{"security.protocol", "ssl"}, {"ssl.key.location", "/no/such/file"}}),
                    ContainsSubstring("ssl.key.location: there is no such file"));
  CHECK_THROWS_WITH(check({{"security.protocol", "sasl_ssl"}, {"sasl.username", "a"}}),
                    ContainsSubstring("needs -X sasl.mechanism"));
  CHECK_THROWS_WITH(check({{"security.protocol", "sasl_ssl"}, {"sasl.mechanism", "OAUTHBEARER"}}),
                    ContainsSubstring("--oauth-token-file"));
  CHECK_NOTHROW(check({{"security.protocol", "plaintext"}, {"sasl.username", "a"}}));
  CHECK_NOTHROW(check({{"security.protocol", "SASL_SSL"}, {"sasl.mechanisms", "PLAIN"}, {"sasl.username", "a"}}));
}

TEST_CASE("Brokers are named in the forms that librdkafka takes") {
  const ConnectionSettings settings({.brokers = "one:1, PLAINTEXT://two:2,SSL://other:3,three,[::1]:4"});
  CHECK(settings.bootstrap == std::vector<BrokerAddress>{{"one", 1}, {"two", 2}, {"three", 9092}, {"::1", 4}});
}
