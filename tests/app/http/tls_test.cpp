#include <csignal>

#include <millrace/app/http/peers.hpp>
#include <millrace/connectors/http/server.hpp>

#include "app/http/fixture.hpp"
#include "support/socket.hpp"

namespace {

// The files of an authority `ca`, and of a certificate `worker` that it has signed for 127.0.0.1.
class Certificates {
 public:
  Certificates() {
    make("ca", {"-addext", "basicConstraints=critical,CA:TRUE"});
    sign("worker", "IP:127.0.0.1");
    write_file(path("token"), "s3cret");
  }

  [[nodiscard]] std::string path(const std::string& name) const { return directory_.path() / name; }

  void make(const std::string& name, const Lines& more = {}) const {
    openssl(Lines{"req", "-x509", "-config", "/dev/null", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                  "-noenc", "-subj", "/CN=" + name, "-keyout", path(name + ".key"), "-out", path(name + ".pem")} +
            more);
  }

  void sign(const std::string& name, const std::string& host) const {
    make(name, {"-CA", path("ca.pem"), "-CAkey", path("ca.key"), "-addext", "subjectAltName=" + host});
  }

  static void openssl(const Lines& words) {
    const Outcome outcome = run(Lines{"/usr/bin/env", "openssl"} + words);
    CAPTURE(outcome.err);
    REQUIRE(outcome.status == 0);
  }

  [[nodiscard]] Lines flags(const std::string& certificate = "worker.pem", const std::string& key = "worker.key",
                            const std::string& authorities = "ca.pem") const {
    return {"--http-cert-file", path(certificate), "--http-key-file",   path(key),
            "--http-ca-file",   path(authorities), "--http-token-file", path("token")};
  }

  [[nodiscard]] http::Response get(const std::string& address, const std::string& target,
                                   const http::Fields& fields = {{"Authorization", "Bearer s3cret"}}) {
    return client_.send({.name = address, .url = "https://" + address, .ca_file = path("ca.pem")},
                        {.target = target, .fields = fields}, 20s);
  }

 private:
  mr::detail::TemporaryDirectory directory_;
  http::Client client_;
};

}  // namespace

TEST_CASE("With a certificate, workers serve only HTTPS, and ask each other over it") {
  Certificates files;
  Shop shop;
  for (std::int32_t partition = 0; partition < Shop::partitions; ++partition)
    shop.sell("c" + std::to_string(partition), "1", 0s, partition);
  const std::string address = shop.start(files.flags()).http_address();
  const mr::Service& other = shop.start(files.flags());

  CHECK(eventually([&] {
    const mr::Json all = mr::Json::parse(files.get(address, "/overview").body);
    if (all["workers"].size() != 2 || all["workers[0].tasks"].size() == 0 || all["workers[1].tasks"].size() == 0)
      return false;
    CHECK(all["workers[1].address"].as_string().starts_with("https://127.0.0.1:"));
    const http::Response page = files.get(other.http_address(), "/stores/totals");
    return page.status == 200 && mr::Json::parse(page.body)["rows"].size() == 4;
  }));
  CHECK(fetch(address, "/healthz").status == 0);
  CHECK(files.get(address, "/healthz", {{"Connection", "close"}}).status == 200);
  CHECK(files.get(address, "/stores", {}).status == 401);
  CHECK(files.get(address, "/" + std::string(40'000, 'x')).status == 431);
  const Socket silent = Socket::connect(http::Address::parse(address).port);
  CHECK_THAT(files.get(address, "/").body, ContainsSubstring("</html>"));
}

TEST_CASE("A worker sends its token only to a peer whose certificate it has verified") {
  const Certificates files;
  files.sign("elsewhere", "DNS:elsewhere.invalid");
  files.make("stranger", {"-addext", "subjectAltName=IP:127.0.0.1"});
  const auto token_gets_to = [&](const std::string& name, const std::string& authorities, const std::string& cause) {
    std::atomic<bool> has_token = false;
    const auto handle = [&](const http::Request& request) {
      has_token = http::field(request.fields, "Authorization") == "Bearer s3cret";
      return http::failure(503, "the request has arrived");
    };
    std::optional<http::Credentials> credentials;
    if (!name.empty()) credentials = {files.path(name + ".pem"), files.path(name + ".key")};
    http::Server server({"127.0.0.1", 0}, handle, {}, {}, credentials);
    server.start();
    mr::detail::Peers peers("app", "s3cret", {.enabled = true, .ca_file = authorities});
    CHECK_THROWS_WITH(peers.status(server.address().text()), ContainsSubstring(cause));
    return has_token.load();
  };
  CHECK(token_gets_to("worker", files.path("ca.pem"), "the request has arrived"));
  CHECK_FALSE(token_gets_to("worker", "", "certificate"));
  CHECK_FALSE(token_gets_to("stranger", files.path("ca.pem"), "certificate"));
  CHECK_FALSE(token_gets_to("elsewhere", files.path("ca.pem"), "subject name"));
  CHECK_FALSE(token_gets_to("", files.path("ca.pem"), "does not answer"));
}

TEST_CASE("A worker does not start with files for TLS that it cannot use, and says why") {
  const Certificates files;
  Certificates::openssl({"pkey", "-in", files.path("worker.key"), "-aes256", "-passout", "pass:secret", "-out",
                         files.path("locked.key")});
  Certificates::openssl({"genpkey", "-algorithm", "ed25519", "-out", files.path("ed25519.key")});
  Shop shop;
  const auto refuses = [&](const Lines& flags, const std::string& cause) {
    const Outcome outcome = run(shop.command("127.0.0.1:0") + flags);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, ContainsSubstring(cause));
  };
  refuses(files.flags("absent"), "cannot read " + files.path("absent") + ": No such file");
  refuses(files.flags("worker.pem", "absent"), "cannot read " + files.path("absent") + ": No such file");
  refuses(files.flags("worker.pem", "worker.key", "absent"), "cannot read " + files.path("absent") + ": No such file");
  refuses(files.flags("."), "cannot read " + files.path(".") + ": Is a directory");
  refuses(files.flags("token"), "token must hold a certificate in PEM");
  refuses(files.flags("worker.pem", "worker.pem"), "worker.pem must hold a private key");
  refuses(files.flags("worker.pem", "locked.key"), "locked.key must hold a private key in PEM, without a passphrase");
  refuses(files.flags("worker.pem", "worker.key", "token"), "token must hold the certificates of authorities");
  refuses(files.flags("worker.pem", "ca.key"), "ca.key does not belong to the first certificate in");
  refuses(files.flags("worker.pem", "ed25519.key"), "ed25519.key does not belong to the first certificate in");
  refuses({"--http-cert-file", files.path("worker.pem")}, "--http-cert-file needs --http-key-file");
  refuses({"--http-key-file", files.path("worker.key")}, "--http-key-file needs --http-cert-file");
  refuses({"--http-ca-file", files.path("ca.pem")}, "--http-ca-file needs --http-cert-file");
}

TEST_CASE("A worker warns if its token would cross a network without TLS") {
  const Certificates files;
  const auto warns = [](const std::string& address, const Lines& flags) {
    Shop shop;
    Process worker(shop.command(address) + flags);
    REQUIRE(worker.says("is running as worker"));
    CHECK(worker.stop(SIGTERM) == 0);
    return worker.err().find("in the clear") != std::string::npos;
  };
  const Lines token{"--http-token-file", files.path("token")};
  CHECK(warns("0.0.0.0:0", token + Lines{"--advertise", "127.0.0.1:0"}));
  CHECK_FALSE(warns("0.0.0.0:0", files.flags() + Lines{"--advertise", "127.0.0.1:0"}));
  CHECK_FALSE(warns("127.0.0.1:0", token));
}
