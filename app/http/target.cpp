#include <millrace/app/http/target.hpp>

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/http/message.hpp>
#include <millrace/engine/query/query.hpp>

namespace millrace::detail {
namespace {

std::string decoded(std::string_view text) {
  if (std::optional<std::string> plain = http::unescaped(text)) return *std::move(plain);
  throw BadQuery(fmt::format("{} has a '%' without two hexadecimal digits; write it as %25", excerpt(text)));
}

}  // namespace

// Boost.URL's parser is too strict here: clients send keys as JSON without escaping the braces and quotes.
Target::Target(std::string_view text) {
  if (!text.starts_with('/')) throw BadQuery("the path must start with '/'");
  const std::size_t mark = std::min(text.find('?'), text.size());
  for (const auto segment : std::views::split(text.substr(1, mark - 1), '/'))
    segments_.push_back(decoded({segment.begin(), segment.end()}));
  for (const auto part : std::views::split(text.substr(std::min(mark + 1, text.size())), '&')) {
    std::string pair(part.begin(), part.end());
    std::ranges::replace(pair, '+', ' ');
    const std::size_t equals = std::min(pair.find('='), pair.size());
    const std::string name = decoded(pair.substr(0, equals));
    if (!pair.empty() && !parameters_.emplace(name, decoded(pair.erase(0, equals + 1))).second)
      throw BadQuery(fmt::format("the parameter {} is given twice", excerpt(name)));
  }
}

bool Target::matches(std::string_view route) const {
  const auto fits = [](const auto& part, const std::string& segment) {
    return part.front() == '{' || std::ranges::equal(part, segment);
  };
  return std::ranges::equal(std::views::split(route.substr(1), '/'), segments_, fits);
}

void Target::allow(std::initializer_list<std::string_view> names) const {
  for (const auto& [name, value] : parameters_) {
    if (std::ranges::count(names, name) == 0)
      throw BadQuery(fmt::format("unknown parameter {}; this route takes: {}", excerpt(name), fmt::join(names, ", ")));
  }
}

std::optional<std::string> Target::parameter(const std::string& name) const {
  const auto found = parameters_.find(name);
  return found == parameters_.end() || found->second.empty() ? std::nullopt : std::optional(found->second);
}

}  // namespace millrace::detail
