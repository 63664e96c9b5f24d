#pragma once

#include <span>
#include <string>
#include <string_view>

#include <millrace/core/headers.hpp>
#include <millrace/core/time.hpp>

namespace millrace {

class TextRules;

/// Where a key or a value is read from or written to. A codec may use a different representation for each.
enum class Form {
  /// The bytes of a record on a Kafka topic.
  bytes,
  /// One line of a JSON Lines file. This is the same as `bytes`, but bytes that are binary or hold a line break are
  /// wrapped in JSON.
  line,
  /// A JSON value, inside a line of a `records:` file or before it is converted to CSV.
  json,
  /// A row of a CSV file. This form is only read, never written.
  row,
};

namespace detail {

struct CsvRow {
  /// The column names from the header. Every row of one file refers to the same array.
  std::span<const std::string> columns;
  /// The cells, without their quotes. There is one for each column.
  std::span<const std::string_view> cells;
};

/// A row of a file whose columns have types, such as Parquet. It is passed only to a format that has asked for such
/// rows with `FormatTraits::reads`.
class TypedRow {
 public:
  /// Overwrites an object of the type that the format named. Returns false if some value does not simply fit. The
  /// format must then read the row's JSON, which gives the value or the right error.
  virtual bool read(void* into) const = 0;
  /// Returns the row as a JSON object. Throws `BadRecord`.
  [[nodiscard]] virtual std::string json() const = 0;

 protected:
  ~TypedRow() = default;
};

}  // namespace detail

/// An encoded key or value, as it is passed to a codec. Its views are valid only during that call.
struct Payload {
  /// The encoded bytes. For a CSV row, this is the row's text in the file.
  std::string_view bytes;
  Form form = Form::bytes;
  /// This member and the following ones are for the library's own use. `row` is set when `form` is `Form::row`.
  const detail::CsvRow* row = nullptr;
  /// How this run reads times and numbers. Null means the defaults.
  const TextRules* rules = nullptr;
  /// The headers and the Kafka timestamp of the record, if the payload comes from one.
  const Headers* headers = nullptr;
  const Time* timestamp = nullptr;
  bool is_key = false;
  /// For a value, the key of its record, or null if the record has no key.
  const Payload* key = nullptr;
  /// If this is set, it holds the value, and `bytes` is empty.
  const detail::TypedRow* typed = nullptr;
};

}  // namespace millrace
