#include <millrace/codec/text/columns.hpp>

#include <fmt/format.h>

namespace millrace::detail {

std::vector<Column> spread_columns(const Type& type, std::string_view whole) {
  if (type.kind != Kind::record) return {{std::string(whole), &type}};
  std::vector<Column> columns;
  for (const Field& field : type.layout().fields) {
    if (field.type->kind != Kind::record) {
      columns.push_back({std::string(field.name), field.type, field.offset, field.precision, field.scale});
      continue;
    }
    for (Column& inner : spread_columns(*field.type, whole)) {
      if (field.name != whole) inner.name.insert(0, std::string(field.name) + '_');
      inner.offset += field.offset;
      columns.push_back(std::move(inner));
    }
  }
  return columns;
}

std::string decimal_text(Int128 digits, int scale) {
  std::string text = fmt::format("{:0{}}", digits, scale + (digits < 0 ? 2 : 1));
  return scale == 0 ? text : text.insert(text.size() - scale, ".");
}

}  // namespace millrace::detail
