#include <millrace/sql/tables/new_field_check.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/sql/tables/inference.hpp>

namespace millrace::detail::sql {

std::optional<NewFieldCheck> NewFieldCheck::make(const Table& table) {
  NewFieldCheck check;
  bool uses_all_columns = true;
  for (const TableColumn& column : table.columns) {
    uses_all_columns = uses_all_columns && table.used_whole.contains({check.row_.parts.size()});
    check.row_.names.push_back(column.name);
    check.row_.parts.push_back(column.type);
  }
  if (table.is_starred && uses_all_columns) check.used_whole_.emplace();
  for (const FieldPath& path : table.used_whole) {
    const DataType* type = &check.row_;
    for (const std::size_t part : path) type = &type->parts.at(part);
    if (type->contains(TypeId::row)) check.used_whole_.insert(path);
  }
  return check.used_whole_.empty() ? std::nullopt : std::optional(std::move(check));
}

void NewFieldCheck::check(std::string_view json, const TextRules& rules) {
  if (!selector_) {
    selector_.emplace([this](const Json& record) {
      std::vector<const Json*> values;
      for (const NewField& field : new_fields_in(record)) values.push_back(field.value);
      return values;
    });
  }
  const std::span<const Json* const> values = selector_->read(json, rules);
  const auto found = std::ranges::find_if_not(values, &Json::is_null);
  if (found == values.end()) return;
  throw BadHeader(
      fmt::format("it has the field {}, which the file's first rows lack, so the query would leave it out. Name the "
                  "fields that you want, or declare the table with CREATE TABLE",
                  excerpt(new_fields_in(JsonSelector::whole_of(json))[found - values.begin()].path)));
}

std::vector<NewFieldCheck::NewField> NewFieldCheck::new_fields_in(const Json& record) const {
  std::vector<NewField> found;
  add_new_fields(row_, record, {}, found);
  return found;
}

void NewFieldCheck::add_new_fields(const DataType& type, const Json& value, const Place& place,
                                   std::vector<NewField>& found) const {
  if (!value.is_array() && !value.is_object()) return;
  const bool is_used_whole = place.is_used_whole || used_whole_.contains(place.path);
  const bool has_fields = type.id == TypeId::row && value.is_object();
  for (std::size_t index = 0; index < value.size(); ++index) {
    const Json& element = value.elements()[index];
    const std::optional<std::size_t> part =
        has_fields ? position_of_field(type, value.names()[index], value.names()) : type.parts.size() - 1;
    if (!part && is_used_whole) found.push_back({&element, place.text + value.names()[index]});
    if (!part || !type.parts[*part].contains(TypeId::row)) continue;
    Place inner{place.path, value.is_object() ? place.text + value.names()[index] + '.' : place.text, is_used_whole};
    inner.path.push_back(*part);
    add_new_fields(type.parts[*part], element, inner, found);
  }
}

}  // namespace millrace::detail::sql
