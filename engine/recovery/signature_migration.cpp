// The sentences are part of stored formats 1 to 3, so nothing here follows later changes to the operators. They have
// these shapes, where TYPES is a list joined by " and ":
//
//   PHRASE of[ TYPES] by key TYPES
//   PHRASE of TYPES by key TYPES, from DURATION before to DURATION after
//   PHRASE of TYPES[ in order] by key TYPES in WINDOW, (final results|results on time|updates)
#include <millrace/engine/recovery/signature_migration.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

namespace millrace::detail {
namespace {

// Removes the first `separator` and all after it from `text`, and returns what came after it.
std::optional<std::string_view> split_off(std::string_view& text, std::string_view separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return std::nullopt;
  return std::exchange(text, text.substr(0, at)).substr(at + separator.size());
}

std::vector<std::string> types_in(std::string_view list) {
  std::vector<std::string> types;
  while (!list.empty()) {
    const std::string_view rest = split_off(list, " and ").value_or("");
    types.emplace_back(std::exchange(list, rest));
  }
  return types;
}

// "the effect's queue" becomes `effect-queue`.
std::string kind_from_phrase(std::string_view phrase) {
  if (phrase.starts_with("a ") || phrase.starts_with("the ")) phrase.remove_prefix(phrase.find(' ') + 1);
  std::string kind(phrase);
  if (const std::size_t at = kind.find("'s"); at != std::string::npos) kind.erase(at, 2);
  if (kind.starts_with("look-up")) kind.erase(4, 1);
  std::ranges::replace(kind, ' ', '-');
  return kind;
}

}  // namespace

StoreSignature signature_from_sentence(std::string_view sentence) {
  std::string_view keys = split_off(sentence, " by key ").value_or("");
  StoreSignature found;
  if (split_off(sentence, " in order")) found.parameters["order"] = "required";
  const std::string_view values = split_off(sentence, " of").value_or("");
  found.kind = kind_from_phrase(sentence);
  found.values = types_in(values.substr(values.empty() ? 0 : 1));

  if (std::optional<std::string_view> before = split_off(keys, ", from ")) {
    std::string_view after = split_off(*before, " before to ").value_or("");
    split_off(after, " after");
    found.parameters.insert({{"before", std::string(*before)}, {"after", std::string(after)}});
  } else if (const std::optional<std::string_view> rest = split_off(keys, " in ")) {
    found.parameters["window"] = rest->substr(0, rest->rfind(", "));
    found.parameters["emit"] = rest->ends_with(", updates")  ? "updates"
                               : rest->ends_with(" on time") ? "on-time"
                                                             : "final";
  }
  found.keys = types_in(keys);
  return found;
}

}  // namespace millrace::detail
