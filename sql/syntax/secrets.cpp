#include <millrace/sql/syntax/secrets.hpp>

#include <array>

#include <re2/re2.h>

#include <millrace/sql/syntax/edit_distance.hpp>
#include <millrace/sql/syntax/position.hpp>

namespace millrace::detail::sql {
namespace {

bool names_secret(std::string_view option) {
  static const RE2 usual(R"((?i)passw|(?:pass|pwd|secret|token|api.?key|jaas\.config)$)", RE2::Latin1);
  const std::string last_part = upper_case(option.substr(option.rfind('.') + 1));
  return RE2::PartialMatch(option, usual) || edit_distance(last_part, "PASSWORD") <= 2 ||
         edit_distance(last_part, "API-KEY") <= 2;
}

}  // namespace

std::string without_secrets(std::string_view script) {
  static const RE2 name(R"(([A-Za-z][\w.-]*))", RE2::Latin1);
  static const RE2 quoted_value(R"((?:['"`]\s*[=:]*>?|\s*=)\s*(?:'((?:[^']|'')*)|"([^"]*)|`([^`]*)))", RE2::Latin1);
  static const RE2 bare_value(R"(['"`]\s*[=:]+\s*([^\s,)]+))", RE2::Latin1);
  static const RE2 in_url(R"((?i)[?&]password=([^&']*)|://([^/'\s]*)@)", RE2::Latin1);
  std::string masked(script);
  std::array<absl::string_view, 3> found;
  const auto mask_found = [&] {
    for (const absl::string_view part : found) {
      if (!part.empty()) masked.replace(part.data() - script.data(), part.size(), part.size(), '*');
    }
  };
  for (absl::string_view rest = script, option; RE2::FindAndConsume(&rest, name, &option);) {
    if (names_secret(option) && (RE2::Consume(&rest, quoted_value, found.data(), &found[1], &found[2]) ||
                                 RE2::Consume(&rest, bare_value, found.data())))
      mask_found();
  }
  for (absl::string_view rest = script; RE2::FindAndConsume(&rest, in_url, found.data(), &found[1]);) mask_found();
  return masked;
}

}  // namespace millrace::detail::sql
