#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include <millrace/codec/json/json_shape.hpp>
#include <millrace/codec/json/json_value.hpp>

namespace millrace::detail {

/// Reads a few values of each JSON text, for a program that learns their paths only when it runs. It parses a text
/// whole only if it has not recently seen one of the same `JsonShape`. Each thread needs its own.
class JsonSelector {
 public:
  /// Returns a pointer into the value for each thing that is wanted, or null where it is missing. The choice must
  /// depend only on names and structure, and not on any scalar.
  using Select = std::function<std::vector<const Json*>(const Json& whole)>;

  explicit JsonSelector(Select select) : select_(std::move(select)) {}

  /// Returns what `select` gives for the text. The values last until the next call. Throws `BadRecord`.
  [[nodiscard]] std::span<const Json* const> read(std::string_view text, const TextRules& rules);

  /// Returns the whole of a text that `read` has accepted. A bare `NaN` or infinity in it becomes a string.
  [[nodiscard]] static Json whole_of(std::string_view text);

 private:
  struct Known {
    JsonShape shape;
    std::vector<Json> values;
    /// These point into `values`.
    std::vector<const Json*> selected;
  };

  void learn(std::string_view text);
  bool select_among_bare_words(std::string_view text, const TextRules& rules);

  Select select_;
  std::vector<Known> known_;
  std::size_t misses_ = 0;
  Json whole_;
  std::vector<const Json*> selected_;
};

}  // namespace millrace::detail
