#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <arrow/type_fwd.h>

#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/text_rules.hpp>

namespace millrace::detail::columnar {

/// Fills structs from the rows of Arrow's arrays. It copies the common kinds of value directly, and reads any other
/// from its JSON, so that the result is always that of reading the whole row's JSON.
class StructReader {
 public:
  /// All arguments must outlive it.
  StructReader(const Type& record, const arrow::StructArray& rows, const TextRules& rules);

  /// See `TypedRow::read`.
  bool read(std::int64_t row, void* into) const;

 private:
  enum class Method { missing, string, integer, real, boolean, time, decimal, record, json, refused };

  struct Member {
    const Field* field = nullptr;
    /// The field's type, or its value's if it is optional.
    const Type* type = nullptr;
    Method method = Method::refused;
    const arrow::Array* array = nullptr;
    bool has_nulls = false;
    const void* values = nullptr;
    /// Where each string starts in `values`, how many there are, and for a dictionary which of them each row has.
    const std::int32_t* offsets = nullptr;
    std::int64_t strings = 0;
    const std::int32_t* indices = nullptr;
    /// The size and the sign of a column's integers.
    Type stored;
    /// These convert the ticks of a time, or the digits of a decimal.
    std::int64_t factor = 1;
    std::int64_t divisor = 1;
    /// Has one element for a struct.
    std::vector<StructReader> inner;
  };

  /// A plain column has no nulls, and fills a member that is not optional. Most columns are plain, so each common kind
  /// has a loop of its own that decides nothing for each row. `offset` is the member's place in the outermost struct.
  struct PlainWords {
    const std::int64_t* values;
    std::size_t offset;
  };
  struct PlainStrings {
    const char* text;
    const std::int32_t* starts;
    /// Null unless the column has a dictionary.
    const std::int32_t* indices;
    std::size_t offset;
  };

  bool take_as_plain(Member& member, std::size_t offset);
  bool read_others(std::int64_t row, void* into) const;
  void choose_method(Member& member) const;
  static bool copy(const Member& member, std::int64_t row, void* into);
  bool read_from_json(const Member& member, std::int64_t row, void* into) const;

  const Layout* layout_;
  const TextRules* rules_;
  std::int64_t rows_;
  std::vector<PlainWords> words_;
  std::vector<PlainStrings> strings_;
  /// Microseconds for members that hold milliseconds.
  std::vector<PlainWords> micros_;
  /// The members that are not plain.
  std::vector<Member> members_;
};

}  // namespace millrace::detail::columnar
