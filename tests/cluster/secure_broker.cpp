#include "cluster/secure_broker.hpp"

#include <stdexcept>

#include <fmt/format.h>

SecureBroker& SecureBroker::shared() {
  static SecureBroker broker;
  return broker;
}

SecureBroker::SecureBroker() : broker({tls, scram, oauth}, make_settings()) {
  for (const char* user : {"trusted", "limited"}) {
    const Outcome added =
        broker.tool("ConfigCommand", {"--alter", "--entity-type", "users", "--entity-name", user, "--add-config",
                                      fmt::format("SCRAM-SHA-512=[password={}]", password)});
    if (added.status != 0) throw std::runtime_error("cannot add a user: " + added.out + added.err);
  }
}

// Makes one self-signed certificate, which serves as the broker's certificate, the client's, and their authority.
Lines SecureBroker::make_settings() const {
  const Lines store{"-keystore", path("keys.p12"), "-storepass", password, "-alias", "test"};
  keytool(Lines{"-genkeypair", "-keyalg", "EC", "-dname", "CN=trusted", "-ext", "san=ip:127.0.0.1"} + store);
  keytool(Lines{"-exportcert", "-rfc", "-file", path("authority.pem")} + store);
  const std::string modules = "org.apache.kafka.common.security";
  return {
      "ssl.keystore.type=PKCS12",
      "ssl.keystore.location=" + path("keys.p12"),
      fmt::format("ssl.keystore.password={}", password),
      "ssl.truststore.type=PEM",
      "ssl.truststore.location=" + path("authority.pem"),
      "listener.name.tls.ssl.client.auth=required",
      "listener.name.scram.sasl.enabled.mechanisms=SCRAM-SHA-512,PLAIN",
      fmt::format(R"(listener.name.scram.plain.sasl.jaas.config={}.plain.PlainLoginModule required user_trusted="{}";)",
                  modules, password),
      "listener.name.scram.scram-sha-512.sasl.jaas.config=" + modules + ".scram.ScramLoginModule required;",
      "listener.name.oauth.sasl.enabled.mechanisms=OAUTHBEARER",
      "listener.name.oauth.oauthbearer.sasl.jaas.config=" + modules +
          R"(.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";)",
      "listener.name.oauth.oauthbearer.connections.max.reauth.ms=60000",
      "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
      "super.users=User:ANONYMOUS;User:trusted;User:CN=trusted"};
}

// Writes the secret to a file and returns the path. The file ends with a newline, as an editor or `echo` leaves it.
std::string SecureBroker::secret_file(const std::string& secret) const {
  std::string file = path(std::to_string(std::hash<std::string>()(secret)));
  if (!std::filesystem::exists(file)) write_file(file, secret + "\n");
  return file;
}

Lines SecureBroker::trust() const { return {"-X", "ssl.ca.location=" + path("authority.pem")}; }

Lines SecureBroker::certificate_login() const {
  return {"-X",           "security.protocol=ssl",
          "-X",           "ssl.keystore.location=" + path("keys.p12"),
          "--kafka-file", "ssl.keystore.password=" + secret_file(password)};
}

Lines SecureBroker::scram_login(const std::string& user, const std::string& secret) const {
  return trust() + Lines{"-X", "security.protocol=sasl_ssl", "-X",           "sasl.mechanism=SCRAM-SHA-512",
                         "-X", "sasl.username=" + user,      "--kafka-file", "sasl.password=" + secret_file(secret)};
}

Lines SecureBroker::oauth_login() const {
  return trust() + Lines{"-X", "security.protocol=sasl_ssl", "-X", "sasl.mechanism=OAUTHBEARER"};
}
