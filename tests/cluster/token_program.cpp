// The chaos run's program, with a callback that makes short-lived tokens.
#include "chaos/program.hpp"
#include "cluster/unsecured_token.hpp"

int main(int argc, char** argv) {
  const auto make_token = [] {
    const std::chrono::sys_seconds expires = from_now(token_lifetime);
    return millrace::OAuthToken{
        .value = unsecured_token("trusted", expires), .expires = expires, .principal = "trusted"};
  };
  return chaos::program_main({.oauth_token = make_token}, argc, argv);
}
