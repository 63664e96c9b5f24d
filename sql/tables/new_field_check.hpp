#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/codec/json/json_selector.hpp>
#include <millrace/sql/tables/table.hpp>

namespace millrace::detail::sql {

/// An inferred table has only the fields of its file's first rows. This finds a later JSON record with another field,
/// if the query uses the object around that field whole. Each decoder needs a copy of its own.
class NewFieldCheck {
 public:
  /// Returns nothing if the query reads only fields that it names.
  [[nodiscard]] static std::optional<NewFieldCheck> make(const Table& table);

  /// Throws `BadHeader` if the record has a value in such a field.
  void check(std::string_view json, const TextRules& rules);

 private:
  struct NewField {
    const Json* value;
    std::string path;
  };

  /// Where a value is in a record.
  struct Place {
    FieldPath path;
    std::string text;
    bool is_used_whole = false;
  };

  NewFieldCheck() = default;

  [[nodiscard]] std::vector<NewField> new_fields_in(const Json& record) const;
  void add_new_fields(const DataType& type, const Json& value, const Place& place, std::vector<NewField>& found) const;

  DataType row_ = TypeId::row;
  /// The values that are used whole and have rows in them. An empty path is the record itself.
  std::set<FieldPath> used_whole_;
  /// It refers to this object, so it is made at the first record, when the object has its place.
  std::optional<JsonSelector> selector_;
};

}  // namespace millrace::detail::sql
