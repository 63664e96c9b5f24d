#include <thread>

#include "cluster/application.hpp"
#include "cluster/secure_broker.hpp"
#include "cluster/unsecured_token.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

namespace {

// Turns on the most detailed logging, so that a leaked secret would show.
Lines verbose() { return {"--log-level", "debug", "-X", "debug=conf,security"}; }

}  // namespace

TEST_CASE("A worker logs in with a TLS certificate, and refuses a broker that it has no reason to trust", "[secure]") {
  const SecureBroker& secure = SecureBroker::shared();
  Application application(secure.broker, loopback(secure.tls.port), secure.certificate_login());
  Process distrustful(application.worker());
  CHECK_THAT(error_of(distrustful), ContainsSubstring(application.address) && ContainsSubstring("certificate"));

  Process worker(application.worker() + secure.trust() + verbose());
  application.require_progress(worker);
  application.require_exact_results(worker);
  CHECK_THAT(worker.out() + worker.err(), !ContainsSubstring(SecureBroker::password));
}

TEST_CASE("A worker logs in with SCRAM, and never shows its password", "[secure]") {
  const SecureBroker& secure = SecureBroker::shared();
  Application application(secure.broker, loopback(secure.scram.port),
                          secure.scram_login("trusted", "not-the-password"));
  Process refused(application.worker() + Lines{"--log-level", "debug"});
  CHECK_THAT(error_of(refused), ContainsSubstring(application.address) && ContainsSubstring("invalid credentials"));
  CHECK_THAT(refused.out() + refused.err(), !ContainsSubstring("not-the-password"));

  application.login = secure.scram_login("trusted");
  Process worker(application.worker() + verbose());
  application.require_progress(worker);
  application.require_exact_results(worker);
  CHECK_THAT(worker.out() + worker.err(), !ContainsSubstring(SecureBroker::password));
}

TEST_CASE("A worker asks its callback for new tokens as the old ones run out", "[secure][slow]") {
  const SecureBroker& secure = SecureBroker::shared();
  Application application(secure.broker, loopback(secure.oauth.port), secure.oauth_login());
  Lines command = application.worker() + verbose();
  command.front() = "token_program";
  Process worker(command);
  application.require_progress(worker);
  std::this_thread::sleep_for(2 * token_lifetime);
  application.require_progress(worker);
  application.require_exact_results(worker);
  CHECK_THAT(worker.out() + worker.err(), !ContainsSubstring(base64url(R"({"sub":"trusted","exp")").substr(0, 24)));
}

TEST_CASE("A worker reads its token file again as tokens run out, and a stale one is an error", "[secure][slow]") {
  const SecureBroker& secure = SecureBroker::shared();
  const millrace::detail::TemporaryDirectory directory;
  const std::string file = directory.path() / "token";
  const auto write_token = [&](std::chrono::seconds lifetime) {
    write_file(file + ".new", unsecured_token("trusted", from_now(lifetime)) + "\n");
    std::filesystem::rename(file + ".new", file);
  };
  Application application(secure.broker, loopback(secure.oauth.port),
                          secure.oauth_login() + Lines{"--oauth-token-file", file});
  write_token(-1h);
  Process refused(application.worker());
  CHECK_THAT(error_of(refused), ContainsSubstring("token"));

  write_token(token_lifetime);
  const std::jthread renewer([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(500ms)) write_token(token_lifetime);
  });
  Process worker(application.worker() + verbose());
  application.require_progress(worker);
  std::this_thread::sleep_for(2 * token_lifetime);
  application.require_progress(worker);
  application.require_exact_results(worker);
  CHECK_THAT(refused.err() + worker.err(), !ContainsSubstring(base64url(R"({"sub":"trusted","exp")").substr(0, 24)));
}
