#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/text_rules.hpp>

namespace millrace::detail {

/// The skeleton of one JSON text, with what to do at each of its scalars to read it as one type.
///
/// A producer writes every record with the same names in the same order. A text that has this one's bytes between its
/// scalars, and valid scalars, is valid and has the same structure. So it can be read by a comparison and a short scan
/// for each value, with no parsing and no lookup of names.
class JsonShape {
 public:
  /// `text` must have been read as `type` without fault. Nothing if it holds what only the full reader knows, such as a
  /// map, a variant, a repeated name, or an outermost struct that has none of its fields.
  [[nodiscard]] static std::optional<JsonShape> learn(const Type& type, std::string_view text);

  /// True if `into` now holds what the full reader would have put there. Otherwise only that reader can tell whether
  /// the text is bad, and `into` holds anything.
  [[nodiscard]] bool read(std::string_view text, const TextRules& rules, void* into) const;

 private:
  class Learner;

  enum class Action : std::uint8_t {
    skip_string,
    string,
    /// A string that stands for a number, a time, an enum, a duration or bytes.
    text,
    /// A number, `true`, `false` or `null`, which is skipped if the step has no type.
    word,
    /// The rest read no value.
    nothing,
    /// Makes the content of an optional, or the element of a list at `count`, the object that offsets are into.
    enter_optional,
    enter_element,
    leave,
    empty_optional,
    end_list,
    /// Gives the field at `count` of a record its value for when it is missing.
    missing,
  };

  /// Expects some of the skeleton, then acts.
  struct Step {
    Action action = Action::nothing;
    std::uint32_t skeleton_size = 0;
    /// For `text` and `word`, the scale of a decimal.
    std::uint32_t count = 0;
    std::size_t offset = 0;
    const Type* type = nullptr;
  };

  /// Of optionals and lists within one another.
  static constexpr int most_depth = 8;

  [[nodiscard]] bool follow(std::string_view text, const TextRules& rules, void* into) const;
  static void** navigate(const Step& step, void* target, void** object);

  std::string skeleton_;
  std::vector<Step> steps_;
};

/// The same as `read_json`, and sooner for a text shaped like one that this thread has lately read as this type.
void read_json_by_shape(const Type& type, std::string_view text, const TextRules& rules, void* into);

/// The same for a whole key or value. It opens Kafka Connect's wrapper, and refuses an object that has fields but none
/// that the struct declares.
void read_json_record(const Type& type, std::string_view text, const TextRules& rules, void* into);

}  // namespace millrace::detail
