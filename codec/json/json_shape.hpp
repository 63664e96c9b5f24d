#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/codec/json/quote_index.hpp>
#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/text_rules.hpp>

namespace millrace::detail {

/// A fast path for reading JSON. A producer usually writes every record with the same names in the same order, so
/// parsing each record from scratch repeats most of the work.
///
/// A shape is learnt from one text. It holds that text's skeleton, which is all the bytes between its scalars, and the
/// steps that store each scalar in one type. Another text with the same skeleton and valid scalars is valid JSON with
/// the same structure. Reading it takes only a comparison and a short scan for each value, with no lookup of names.
class JsonShape {
 public:
  /// Learns the shape of a text that the full reader has already read as `type` without error. Returns nothing if the
  /// text needs the full reader: for example, if it has a map, a variant or a repeated name, or if it has none of the
  /// fields of the outermost struct.
  [[nodiscard]] static std::optional<JsonShape> learn(const Type& type, std::string_view text);

  /// Learns a shape that reads some scalars of a valid text into an array of `Json`. `places` has an element for each
  /// value of the text, in the order in which they start. That is the value's index in the array, or -1 to skip it.
  /// Returns nothing if the text has another number of values, or if an array or an object has a place.
  [[nodiscard]] static std::optional<JsonShape> learn_scalars(std::span<const int> places, std::string_view text);

  /// Returns true if the text has this shape, in which case `into` holds what the full reader would have put there.
  /// After false, the contents of `into` are unspecified, and only the full reader can tell whether the text is bad.
  /// `quotes` is null, or has been built from the text, which makes this faster.
  [[nodiscard]] bool read(std::string_view text, const TextRules& rules, void* into,
                          const QuoteIndex* quotes = nullptr) const;

 private:
  class Learner;

  enum class Action : std::uint8_t {
    skip_string,
    string,
    /// A string that stands for a number, a time, an enum, a duration or bytes.
    text,
    /// A number, `true`, `false` or `null`. It is skipped if the step has no type.
    word,
    /// This action and the following ones consume no scalar.
    nothing,
    /// These enter the value of an optional, or the element of a list at index `count`. Until `leave`, the offsets of
    /// the steps are relative to that object.
    enter_optional,
    enter_element,
    leave,
    empty_optional,
    end_list,
    /// Fills in the record's field at index `count`, which the text lacks.
    missing,
  };

  /// A step matches the next `skeleton_size` bytes of the skeleton, and then performs its action.
  struct Step {
    Action action = Action::nothing;
    std::uint32_t skeleton_size = 0;
    /// For `text` and `word`, the scale of a decimal.
    std::uint32_t count = 0;
    std::size_t offset = 0;
    const Type* type = nullptr;
    /// The number of quotes in the skeleton up to this step's value. So the quote with this number ends a string.
    std::uint32_t quotes_before = 0;
    /// The value is an integer of 64 bits, so any plain number of up to 18 digits fits it.
    bool is_wide_integer = false;
  };

  /// The limit on how deeply optionals and lists may be nested.
  static constexpr int most_depth = 8;

  [[nodiscard]] bool follow(std::string_view text, const TextRules& rules, void* into, const QuoteIndex* quotes) const;
  static void** navigate(const Step& step, void* target, void** object);

  std::string skeleton_;
  std::vector<Step> steps_;
};

/// Like `read_json`, but faster if this thread has recently read a text of the same shape as this type.
void read_json_by_shape(const Type& type, std::string_view text, const TextRules& rules, void* into);

/// Like `read_json_by_shape`, for a whole key or value. It also unwraps Kafka Connect's schema wrapper, and refuses an
/// object that has fields but none that the struct declares.
void read_json_record(const Type& type, std::string_view text, const TextRules& rules, void* into);

}  // namespace millrace::detail
