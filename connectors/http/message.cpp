#include <millrace/connectors/http/message.hpp>

#include <algorithm>

#include <boost/url/authority_view.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::http {

std::optional<Address> Address::try_parse(std::string_view text, std::optional<std::uint16_t> default_port) {
  // A URL may have a login, and these characters in its host, but no real host name has them.
  if (text.find_first_of("@%!$&'()*+,;=") != std::string_view::npos) return std::nullopt;
  const auto parsed = boost::urls::parse_authority(text);
  if (!parsed) return std::nullopt;
  const std::optional<std::uint16_t> number = parsed->has_port() ? parsed->port_number() : default_port;
  // Boost.URL also gives 0 for a port that is empty or too large.
  if (!number || (*number == 0 && parsed->port() != "0")) return std::nullopt;
  const std::string name = parsed->host_address();
  return Address{name.empty() ? "0.0.0.0" : name, *number};
}

Address Address::parse(std::string_view text) {
  if (std::optional<Address> address = try_parse(text)) return *std::move(address);
  throw SetupError(fmt::format("{} is not HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080", excerpt(text)));
}

std::string Address::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

std::string_view field(const Fields& fields, std::string_view name) {
  const auto found = std::ranges::find_if(fields, [&](const auto& each) { return loosely_equal(each.first, name); });
  return found != fields.end() ? found->second : std::string_view();
}

Response json(std::string body) { return {200, {{"Content-Type", "application/json"}}, std::move(body) + '\n'}; }

Response failure(int status, std::string_view cause) {
  Response response = json(Json::object({{"error", cause}}).dump());
  response.status = status;
  if (status == 503) response.fields.emplace_back("Retry-After", "1");
  return response;
}

std::string escaped(std::string_view text) { return boost::urls::encode(text, boost::urls::unreserved_chars); }

std::optional<std::string> unescaped(std::string_view text) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  return encoded ? std::optional(encoded->decode()) : std::nullopt;
}

}  // namespace millrace::detail::http
