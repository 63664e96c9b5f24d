#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::detail {

/// A request's path and parameters, decoded. The constructor and `allow` throw `BadQuery`.
class Target {
 public:
  explicit Target(std::string_view text);

  /// Whether the path matches `route`. A segment in braces matches any segment.
  [[nodiscard]] bool matches(std::string_view route) const;
  /// Segment 0 follows the first slash.
  [[nodiscard]] const std::string& segment(std::size_t index) const { return segments_.at(index); }

  /// Refuses any parameter that is not in `names`, because a mistyped one would silently change the answer.
  void allow(std::initializer_list<std::string_view> names) const;
  /// A parameter with an empty value counts as absent.
  [[nodiscard]] std::optional<std::string> parameter(const std::string& name) const;

 private:
  std::vector<std::string> segments_;
  std::map<std::string, std::string> parameters_;
};

}  // namespace millrace::detail
