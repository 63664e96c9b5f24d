#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/codec/json/json_selector.hpp>
#include <millrace/sql/tables/record_fields.hpp>

namespace millrace::detail::sql {

/// An inferred table has only the fields of its file's first rows. This finds a later JSON record with another field,
/// if the query would then give a wrong result. Each decoder needs a copy of its own.
class NewFieldCheck {
 public:
  /// Returns nothing if the query reads only fields that it names.
  [[nodiscard]] static std::optional<NewFieldCheck> make(const Table& table, std::span<const RecordField> fields);

  /// Throws `BadHeader` if the record has a value in such a field.
  void check(std::string_view json, const TextRules& rules);

 private:
  struct NewField {
    const Json* value;
    std::string path;
  };

  NewFieldCheck() = default;

  [[nodiscard]] bool has_whole_part(const DataType& type) const;
  [[nodiscard]] std::vector<NewField> new_fields_in(const Json& record) const;
  void add_new_fields(const DataType& type, bool is_whole, const Json& value, const std::string& path,
                      std::vector<NewField>& found) const;

  /// The table's fields. Those that the query does not read have the type NULL.
  DataType row_ = TypeId::row;
  std::vector<DataType> used_whole_;
  /// It refers to this object, so it is made at the first record, when the object has its place.
  std::optional<JsonSelector> selector_;
};

}  // namespace millrace::detail::sql
