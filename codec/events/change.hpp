#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <millrace/codec/codec.hpp>
#include <millrace/codec/events/change_format.hpp>

namespace millrace {

/// One insert, update or delete of a database row, read from Debezium's JSON, with or without the schema wrapper. Read
/// a `stream<Change<Row>>` to act on each change, or use `Topology::change_table` to get the current rows.
template <class Row>
struct Change {
  /// `before` and `after` are the old and the new row. `before` is also empty if the database logs too little of the
  /// old row to make a `Row`.
  ///
  /// `time` is when the database made the change or, if that is not given, when Debezium captured it.
  ///
  /// `unavailable` names the fields of `after` that the database did not log, because they are large and did not
  /// change. They hold the values that they have in `Row{}`. A name such as `before.quantity` refers to a field of
  /// `before` that may not have been logged.
  BOOST_HANA_DEFINE_STRUCT(Change, (ChangeKind, op), (std::optional<Row>, before), (std::optional<Row>, after),
                           (Time, time), (std::string, table), (std::vector<std::string>, unavailable));

  friend bool operator==(const Change&, const Change&) = default;
  static Codec<Change> codec(detail::LibraryType /*tag*/) {
    return Codec<Change>(detail::change_format(detail::type_of<Change>()));
  }
};

template <class Row>
inline constexpr auto field_rules<Change<Row>> = std::tuple{defaulted(&Change<Row>::unavailable)};

template <>
inline constexpr auto enum_names<ChangeKind> = std::array{"c", "r", "u", "d", "t", "tombstone"};

/// Returns a codec for the key of a Debezium record. `K` is a struct of the key's columns or, if the key has only one
/// column, the type of that column.
template <class K>
[[nodiscard]] Codec<K> change_key_codec() {
  return Codec<K>(detail::change_key_format(detail::type_of<K>()));
}

}  // namespace millrace
