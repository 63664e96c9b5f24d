#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/core/time.hpp>
#include <millrace/state/object_type.hpp>

// The lines of a state file. docs/moving-state.md describes each kind of line.
namespace millrace::detail {

/// The version of a file that lists windows, and that of a savepoint, which holds any state in its stored form.
inline constexpr std::int64_t state_file_version = 1;
inline constexpr std::int64_t savepoint_version = 2;

/// Returns the message for a header with any other version.
[[nodiscard]] std::string unknown_file_version(std::int64_t version);

/// Builds one line.
class StateLineWriter {
 public:
  explicit StateLineWriter(std::string_view kind) { add("kind", kind); }

  StateLineWriter& add(std::string_view name, const Json& value);
  /// Adds nothing if the time is `time_before_all`.
  StateLineWriter& add_time(std::string_view name, Time time);

  /// Adds the object as JSON, if that JSON reads back as the same object. `spare` is overwritten to check this.
  /// Otherwise, as with NaN or text that is not UTF-8, adds a member `NAME_bytes` with the stored format in base64.
  StateLineWriter& add_object(std::string_view name, const Type& type, const void* object, Scratch& spare);

  [[nodiscard]] std::string finish() const { return text_ + '}'; }

 private:
  void begin_member(std::string_view name);

  std::string text_;
};

/// Parses one line. Every function throws `BadRecord` for invalid input, and names the member at fault.
class StateLine {
 public:
  explicit StateLine(std::string_view text);

  /// Refuses any member other than `kind` and these names, so that a mistyped name is not taken for an omitted member.
  void allow_only(std::initializer_list<std::string_view> names) const;

  [[nodiscard]] bool has(std::string_view name) const { return json_.find(name) != nullptr; }

  template <class T>
  [[nodiscard]] T get(std::string_view name) const {
    T value{};
    read_json_member(name, type_of<T>(), &value);
    return value;
  }

  /// Returns nothing if the member is missing or null.
  template <class T>
  [[nodiscard]] std::optional<T> find(std::string_view name) const {
    return has(name) ? get<std::optional<T>>(name) : std::nullopt;
  }

  /// Reads what `add_object` writes.
  void read_object(const std::string& name, const Type& type, void* into) const;

 private:
  void read_json_member(std::string_view name, const Type& type, void* into) const;

  Json json_;
};

}  // namespace millrace::detail
