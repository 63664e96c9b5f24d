#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <millrace/codec/codec.hpp>
#include <millrace/codec/events/change_format.hpp>

namespace millrace {

/// One change to a database's row, as Debezium's JSON has it, with or without the schema wrapper.
template <class Row>
struct Change {
  /// `before` is also empty where the database logs too little of the old row to make a `Row`. `time` is that of the
  /// change in the database or, where that is not given, of its capture. `unavailable` names the fields of `after` that
  /// the database has not logged, because they are large and have not changed. Those hold their values in `Row{}`.
  /// A name such as `before.quantity` is a field of `before` that may not have been logged.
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

/// For the key of a Debezium record: a struct of the key's columns; or, if there is one column, its value.
template <class K>
[[nodiscard]] Codec<K> change_key_codec() {
  return Codec<K>(detail::change_key_format(detail::type_of<K>()));
}

}  // namespace millrace
