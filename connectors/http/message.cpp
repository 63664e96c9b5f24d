#include <millrace/connectors/http/message.hpp>

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::http {

Address Address::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto allowed = [&](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || (bracketed && c == ':');
  };
  Address address{std::string(host.empty() ? "0.0.0.0" : host)};
  if (colon != std::string_view::npos && std::ranges::all_of(host, allowed)) {
    const auto [end, error] = std::from_chars(text.data() + colon + 1, text.data() + text.size(), address.port);
    if (error == std::errc() && end == text.data() + text.size()) return address;
  }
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

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = byte < 0x80 && (std::isalnum(byte) != 0 || c == '-' || c == '.' || c == '_' || c == '~');
    out += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return out;
}

std::optional<std::string> unescaped(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%') {
      const char* digits = text.data() + at + 1;
      if (text.size() - at < 3 || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) return std::nullopt;
      at += 2;
    }
    out.push_back(static_cast<char>(byte));
  }
  return out;
}

}  // namespace millrace::detail::http
