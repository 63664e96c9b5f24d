#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::detail {

/// A request's path and parameters, decoded. All throws `BadQuery`.
class Target {
 public:
  explicit Target(std::string_view text);

  /// Whether its path is the route's, in which a segment in braces stands for any.
  [[nodiscard]] bool matches(std::string_view route) const;
  /// From 0, which comes after the first slash.
  [[nodiscard]] const std::string& segment(std::size_t index) const { return segments_.at(index); }

  /// Refuses any other parameter, since a mistyped one would silently give another answer.
  void allow(std::initializer_list<std::string_view> names) const;
  /// An empty one counts as none.
  [[nodiscard]] std::optional<std::string> parameter(const std::string& name) const;

 private:
  std::vector<std::string> segments_;
  std::map<std::string, std::string> parameters_;
};

}  // namespace millrace::detail
