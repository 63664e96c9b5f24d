#pragma once

#include <concepts>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <millrace/codec/format.hpp>
#include <millrace/codec/payload.hpp>
#include <millrace/codec/reflect/type.hpp>
#include <millrace/codec/text/text_rules.hpp>
#include <millrace/core/error.hpp>

namespace millrace {
namespace detail {

/// A type of the library's own has a default codec if it has `static Codec<T> codec(LibraryType)`.
struct LibraryType {};

}  // namespace detail

/// Turns a key or a value into bytes and back, in every `Form`. Cheap to copy, and safe from any thread.
template <class T>
class Codec {
 public:
  /// For the functions below.
  explicit Codec(detail::SharedFormat format) : format_(std::move(format)) {}

  /// Reuses the capacity of `into`, and leaves nothing of what its declared members held. Throws `BadRecord`, after
  /// which `into` is fit only to be read into again.
  void read(const Payload& payload, T& into) const { format_->read(payload, &into); }

  /// Appends to `out`. `Form::row` is written as `Form::json`. Throws `Error` for a value that the format cannot hold.
  void write(const T& value, Form form, std::string& out) const { format_->write(&value, form, out); }

  /// The columns that the header of a CSV file should hold.
  [[nodiscard]] std::span<const std::string> columns() const { return format_->columns(); }

  /// For the library.
  [[nodiscard]] const detail::SharedFormat& format() const { return format_; }

 private:
  detail::SharedFormat format_;
};

/// JSON, and CSV rows by column name.
template <class T>
[[nodiscard]] Codec<T> json() {
  return Codec<T>(detail::json_format(detail::type_of<T>()));
}

/// A string or an optional one is its text, `Bytes` are themselves, a type with a `CodecOf` has that, and an `Event` or
/// a `Change` comes in its envelopes. All else is JSON.
template <class T>
[[nodiscard]] Codec<T> default_codec() {
  if constexpr (requires { T::codec(detail::LibraryType()); }) {
    return T::codec(detail::LibraryType());
  } else {
    return Codec<T>(detail::default_format(detail::type_of<T>()));
  }
}

/// As Kafka's Short, Integer and Long serdes. In a file it is a plain number.
template <std::integral Integer>
  requires(detail::kind_of<Integer>() == detail::Kind::integer)
[[nodiscard]] Codec<Integer> big_endian() {
  return Codec<Integer>(detail::big_endian_format(detail::type_of<Integer>()));
}

/// An encoding of your own. Any `std::exception` from `decode` makes the record a bad one. Both functions may be called
/// from several threads at once.
template <class T, std::invocable<const T&> Encode, std::invocable<std::string_view> Decode>
[[nodiscard]] Codec<T> custom_codec(Encode encode, Decode decode) {
  return Codec<T>(detail::custom_format(
      [encode = std::move(encode)](const void* value, std::string& out) { out.append(encode(detail::as<T>(value))); },
      [decode = std::move(decode)](std::string_view bytes, void* into) { detail::as<T>(into) = decode(bytes); }));
}

/// For a type that is read by way of a `Json`, from JSON and CSV alike. `from` must overwrite all of its `T`; any
/// `std::exception` from it makes the record a bad one, as does a CSV header that lacks one of `columns`.
template <class T, std::invocable<const Json&, const TextRules&, T&> From, std::invocable<const T&> To>
[[nodiscard]] Codec<T> json_codec(std::vector<std::string> columns, From from, To to) {
  return Codec<T>(detail::dynamic_format(
      std::move(columns),
      [from = std::move(from)](const Json& value, const TextRules& rules, void* into) {
        from(value, rules, detail::as<T>(into));
      },
      [to = std::move(to)](const void* value, std::string& out) {
        const Json& dynamic = to(detail::as<T>(value));
        dynamic.dump(out);
      }));
}

}  // namespace millrace
