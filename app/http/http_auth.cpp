#include <millrace/app/http/http_auth.hpp>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/http/server.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

// Basic authentication is accepted too, because a browser can only prompt for a name and a password. The token is the
// password.
std::string token_in(std::string_view authorization) {
  const std::size_t space = std::min(authorization.find(' '), authorization.size());
  const std::string_view credentials = trimmed(authorization.substr(space));
  if (loosely_equal(authorization.substr(0, space), "Bearer")) return std::string(credentials);
  if (!loosely_equal(authorization.substr(0, space), "Basic")) return "";
  try {
    std::string pair;
    read_base64(credentials, pair);
    return pair.substr(pair.find(':') + 1);
  } catch (const BadRecord&) {
    return "";
  }
}

// Compares in constant time, so that the time taken does not reveal how much of `given` is right.
bool is_secret(std::string_view given, std::string_view secret) {
  std::size_t differences = given.size() ^ secret.size();
  for (std::size_t at = 0; at < given.size(); ++at)
    differences |= static_cast<unsigned char>(given[at] ^ secret[at % secret.size()]);
  return differences == 0;
}

}  // namespace

HttpAuth::HttpAuth(const http::Address& address, std::string own_name, std::string token)
    : on_loopback_(http::is_loopback(address.host)), own_name_(std::move(own_name)), token_(std::move(token)) {
  if (on_loopback_ || !token_.empty()) return;
  throw SetupError(fmt::format(
      "--http {} would open the stores to the network; add --http-token-file, or listen at 127.0.0.1", address.text()));
}

// Guards against DNS rebinding: a web site could point its own name at 127.0.0.1, and read the stores through a
// visitor's browser.
std::optional<http::Response> HttpAuth::check_host(const http::Request& request) const {
  if (!on_loopback_) return std::nullopt;
  const std::string_view given = http::field(request.fields, "Host");
  const std::optional<http::Address> named = http::Address::try_parse(given, 80);
  if (named && (loosely_equal(named->host, "localhost") || loosely_equal(named->host, own_name_) ||
                http::is_loopback(named->host)))
    return std::nullopt;
  return http::failure(
      403,
      fmt::format("the host {} is not this worker's; ask for localhost, or name it with --advertise", excerpt(given)));
}

std::optional<http::Response> HttpAuth::check_token(const http::Request& request) const {
  if (token_.empty() || is_secret(token_in(http::field(request.fields, "Authorization")), token_)) return std::nullopt;
  http::Response refusal =
      http::failure(401, "send the worker's token, as 'Authorization: Bearer TOKEN' or as a password");
  refusal.fields.emplace_back("WWW-Authenticate", R"(Basic realm="millrace")");
  return refusal;
}

}  // namespace millrace::detail
