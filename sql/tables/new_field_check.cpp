#include <millrace/sql/tables/new_field_check.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/sql/tables/inference.hpp>

namespace millrace::detail::sql {

std::optional<NewFieldCheck> NewFieldCheck::make(const Table& table, std::span<const RecordField> fields) {
  NewFieldCheck check;
  for (const RecordField& field : fields) {
    check.row_.names.push_back(field.name);
    check.row_.parts.push_back(field.is_used ? field.type : TypeId::null);
  }
  check.used_whole_ = table.used_whole;
  if (table.is_starred && std::ranges::all_of(fields, &RecordField::is_used)) check.used_whole_.push_back(check.row_);
  return check.has_whole_part(check.row_) ? std::optional(std::move(check)) : std::nullopt;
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

bool NewFieldCheck::has_whole_part(const DataType& type) const {
  return std::ranges::count(used_whole_, type) > 0 ||
         std::ranges::any_of(type.parts, [this](const DataType& part) { return has_whole_part(part); });
}

std::vector<NewFieldCheck::NewField> NewFieldCheck::new_fields_in(const Json& record) const {
  std::vector<NewField> found;
  add_new_fields(row_, false, record, "", found);
  return found;
}

void NewFieldCheck::add_new_fields(const DataType& type, bool is_whole, const Json& value, const std::string& path,
                                   std::vector<NewField>& found) const {
  if (!type.is_nested() || (!value.is_array() && !value.is_object())) return;
  is_whole = is_whole || std::ranges::count(used_whole_, type) > 0;
  for (std::size_t index = 0; index < value.size(); ++index) {
    const Json& element = value.elements()[index];
    if (type.id != TypeId::row || value.is_array()) {
      add_new_fields(type.parts.back(), is_whole, element, path, found);
      continue;
    }
    const std::string& name = value.names()[index];
    const std::optional<std::size_t> known = position_of_field(type, name, value.names());
    if (!known && is_whole) found.push_back({&element, path + name});
    if (known && type.parts[*known].is_nested())
      add_new_fields(type.parts[*known], is_whole, element, path + name + '.', found);
  }
}

}  // namespace millrace::detail::sql
