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

/// A tag for the library's own types, such as `Event`. Such a type chooses its default codec by defining
/// `static Codec<T> codec(LibraryType)`.
struct LibraryType {};

}  // namespace detail

/// Converts keys or values of type `T` to bytes and back, on Kafka topics and in files. Get one from `json`,
/// `default_codec`, `custom_codec` or the like, and set it in the options of a source or a sink. It is cheap to copy,
/// and any thread may use it.
template <class T>
class Codec {
 public:
  /// For the library's own use.
  explicit Codec(detail::SharedFormat format) : format_(std::move(format)) {}

  /// Decodes a payload. It overwrites every declared member of `into`, and reuses their memory. Throws `BadRecord` if
  /// the payload cannot be read. The contents of `into` are then unspecified, but it can be read into again.
  void read(const Payload& payload, T& into) const { format_->read(payload, &into); }

  /// Encodes a value and appends it to `out`. `Form::row` is written as `Form::json`. Throws `Error` if the format
  /// cannot represent the value.
  void write(const T& value, Form form, std::string& out) const { format_->write(&value, form, out); }

  /// Returns the columns that the header of a CSV file should have.
  [[nodiscard]] std::span<const std::string> columns() const { return format_->columns(); }

  /// For the library's own use.
  [[nodiscard]] const detail::SharedFormat& format() const { return format_; }

 private:
  detail::SharedFormat format_;
};

/// Returns a codec for JSON. It also reads CSV rows, by their column names.
template <class T>
[[nodiscard]] Codec<T> json() {
  return Codec<T>(detail::json_format(detail::type_of<T>()));
}

/// Returns the codec that a source or a sink uses unless its options give another.
///
/// A string, or an optional string, is plain text. `Bytes` pass through unchanged. A type with a `CodecOf` uses that.
/// An `Event` or a `Change` is read from its envelope. Every other type is JSON.
template <class T>
[[nodiscard]] Codec<T> default_codec() {
  if constexpr (requires { T::codec(detail::LibraryType()); }) {
    return T::codec(detail::LibraryType());
  } else {
    return Codec<T>(detail::default_format(detail::type_of<T>()));
  }
}

/// Returns a codec for big-endian integers, as Kafka's Short, Integer and Long serdes write them. In a file, the
/// integer is a plain number.
template <std::integral Integer>
  requires(detail::kind_of<Integer>() == detail::Kind::integer)
[[nodiscard]] Codec<Integer> big_endian() {
  return Codec<Integer>(detail::big_endian_format(detail::type_of<Integer>()));
}

/// Returns a codec with your own encoding. `encode` returns the bytes of a value, and `decode` returns the value for
/// some bytes. If `decode` throws a `std::exception`, the record is a bad record. Both functions may be called from
/// several threads at once.
template <class T, std::invocable<const T&> Encode, std::invocable<std::string_view> Decode>
[[nodiscard]] Codec<T> custom_codec(Encode encode, Decode decode) {
  return Codec<T>(detail::custom_format(
      [encode = std::move(encode)](const void* value, std::string& out) { out.append(encode(detail::as<T>(value))); },
      [decode = std::move(decode)](std::string_view bytes, void* into) { detail::as<T>(into) = decode(bytes); }));
}

/// Returns a codec that converts a `T` from and to a `Json`, and so reads both JSON and CSV. `from` must overwrite all
/// of its `T`. A record is a bad record if `from` throws a `std::exception`, or if its CSV header lacks one of the
/// `columns`.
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
