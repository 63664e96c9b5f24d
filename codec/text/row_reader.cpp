#include <millrace/codec/text/row_reader.hpp>

#include <algorithm>
#include <memory>
#include <optional>

#include <fmt/format.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_editor.hpp>
#include <millrace/codec/reflect/field_names.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/scalar_reader.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail {
namespace {

using Header = std::span<const std::string>;

std::string listed(Header header) {
  constexpr std::size_t most = 50;
  std::string text;
  for (const std::string& name : header.first(std::min(header.size(), most))) {
    text += (text.empty() ? "" : ", ") + excerpt(name);
  }
  return header.size() > most ? text + ", ..." : text;
}

[[noreturn]] void throw_no_column(const std::string& path, Header header) {
  throw BadHeader(path, fmt::format("there is no such column; the header has {}", listed(header)));
}

/// Returns the index of the column that matches, if there is one. Throws `BadHeader` if two columns match.
template <class Matches>
std::optional<std::size_t> only_column(const std::string& path, Header header, const Matches& matches) {
  const auto first = std::ranges::find_if(header, matches);
  if (first == header.end()) return std::nullopt;
  if (const auto second = std::find_if(first + 1, header.end(), matches); second != header.end()) {
    throw BadHeader(path, fmt::format("columns {} and {} of the header both have this name; rename one",
                                      first - header.begin() + 1, second - header.begin() + 1));
  }
  return first - header.begin();
}

std::optional<std::size_t> exact_column(const std::string& path, Header header) {
  return only_column(path, header, [&](const std::string& name) { return name == path; });
}

bool has_column(const std::string& path, Header header) {
  return exact_column(path, header) ||
         only_column(path, header, [&](const std::string& name) { return loosely_equal(name, path); });
}

void* engage(const Type& type, void* value) {
  return type.kind == Kind::optional ? engage(*type.element, type.choice->select(value, 1)) : value;
}

std::string path_to(const std::string& parent, const Field& field) {
  return parent.empty() ? std::string(field.name) : fmt::format("{}.{}", parent, field.name);
}

/// Finds the column of a field. `parent` is the path of the struct that has the field.
std::optional<std::size_t> column_of(const Type& record, const Field& field, const std::string& parent, Header header) {
  const std::string path = path_to(parent, field);
  if (const std::optional<std::size_t> column = exact_column(path, header)) return column;
  const std::string prefix = parent.empty() ? "" : parent + '.';
  return only_column(path, header, [&](const std::string& column) {
    const std::string_view name = trimmed(column);
    const auto is_exactly = [&](const Field& other) { return column == path_to(parent, other); };
    return name.size() >= prefix.size() && loosely_equal(name.substr(0, prefix.size()), prefix) &&
           accepts_name(field, name.substr(prefix.size())) && std::ranges::none_of(record.layout().fields, is_exactly);
  });
}

/// Says where a field's value is in a row. It is in one column, or, for a struct without a column of its own, in the
/// columns of the struct's fields.
struct Binding {
  const Field* field;
  std::string path;
  std::optional<std::size_t> column;
  std::vector<Binding> parts;
};

std::vector<Binding> bind_fields(const Type& record, const std::string& path, Header header) {
  std::vector<Binding> bindings;
  for (const Field& field : record.layout().fields) {
    Binding binding{.field = &field, .path = path_to(path, field)};
    binding.column = column_of(record, field, path, header);
    if (const Type& type = without_optional(*field.type); type.kind == Kind::record) {
      binding.parts = bind_fields(type, binding.path, header);
    }
    bindings.push_back(std::move(binding));
  }
  return bindings;
}

bool is_in_header(const Binding& binding) { return binding.column || std::ranges::any_of(binding.parts, is_in_header); }

struct BoundHeader {
  const Type* type;
  std::vector<std::string> header;
  std::vector<Binding> bindings;
};

/// Returns the bindings for a header, from a small cache if possible. The cache compares the column names, because a
/// new file's header may be at the same address as an earlier one.
std::shared_ptr<const BoundHeader> bound(const Type& record, Header header) {
  constexpr std::size_t most = 16;
  thread_local std::vector<std::shared_ptr<const BoundHeader>> recent;
  for (const auto& each : recent) {
    if (each->type == &record && std::ranges::equal(each->header, header)) return each;
  }
  auto fresh = std::make_shared<const BoundHeader>(BoundHeader{
      .type = &record, .header = {header.begin(), header.end()}, .bindings = bind_fields(record, "", header)});
  const std::vector<Field>& fields = record.layout().fields;
  if (!fields.empty() && std::ranges::all_of(fields, may_be_missing) &&
      std::ranges::none_of(fresh->bindings, is_in_header)) {
    throw BadHeader(fmt::format("the header has {}, but none of the fields that {} declares: {}", listed(header),
                                record.name, listed_fields(fields)));
  }
  if (recent.size() == most) recent.pop_back();
  recent.insert(recent.begin(), fresh);
  return fresh;
}

/// A cell of white space counts as empty, unless it is read as a string.
bool is_empty(const Type& type, std::string_view cell) {
  return without_optional(type).kind == Kind::string ? cell.empty() : trimmed(cell).empty();
}

/// A cell for a `Number` is read like any other number, and not as JSON like other variants.
bool is_number_variant(const Type& type) { return type.choice == &variant_ops<Number>; }

/// `scale` comes from the member's `decimal` rule, and is 0 without one.
void read_cell(const Type& type, std::string_view cell, const TextRules& rules, void* into, int scale = 0) {
  if (type.kind == Kind::optional) {
    if (void* held = type.choice->select(into, is_empty(type, cell) ? 0 : 1))
      read_cell(*type.element, cell, rules, held, scale);
  } else if (type.kind == Kind::json) {
    JsonEditor(as<Json>(into)).set_scalar(Json::Kind::string, cell);
  } else if (type.kind != Kind::string && is_empty(type, cell)) {
    throw BadRecord(fmt::format("expected {}, but the cell is empty", expectation_of(type)));
  } else if (scale != 0 && type.kind == Kind::integer) {
    read_decimal_digits(type, scale, Decimal::read(cell, rules.options().decimal_comma), into);
  } else if (is_number_variant(type)) {
    as<Number>(into) = *rules.number(Json(cell));
  } else {
    read_text(type, cell, rules, into);
  }
}

bool has_own_value(const Binding& binding, const CsvRow& row) {
  return binding.column && !is_empty(*binding.field->type, row.cells[*binding.column]);
}

bool has_value(const Binding& binding, const CsvRow& row) {
  return has_own_value(binding, row) ||
         std::ranges::any_of(binding.parts, [&](const Binding& part) { return has_value(part, row); });
}

void read_fields(const Type& record, const std::vector<Binding>& bindings, const CsvRow& row, const TextRules& rules,
                 void* into) {
  for (const Binding& binding : bindings) {
    const Field& field = *binding.field;
    const Type& plain = without_optional(*field.type);
    if (may_be_missing(field) && !has_value(binding, row)) {
      fill_missing(record.layout(), field, into);
    } else if (plain.kind == Kind::record && !has_own_value(binding, row)) {
      read_fields(plain, binding.parts, row, rules, engage(*field.type, field.in(into)));
    } else if (!binding.column) {
      throw_no_column(binding.path, row.columns);
    } else {
      within_field(binding.path,
                   [&] { read_cell(*field.type, row.cells[*binding.column], rules, field.in(into), field.scale); });
    }
  }
}

void read_columns(const Type& map, const CsvRow& row, const TextRules& rules, void* into) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < row.columns.size(); ++i) {
    const Kind kind = map.element->kind;
    if (kind != Kind::string && kind != Kind::optional && is_empty(*map.element, row.cells[i])) continue;
    within_field(row.columns[i], [&] {
      map.collection->put(into, count++, [&](void* key, void* element) {
        read_text(*map.key, row.columns[i], rules, key);
        read_cell(*map.element, row.cells[i], rules, element);
      });
      if (map.collection->size(into) != count) throw BadRecord("two columns have this name; rename one");
    });
  }
  map.collection->finish(into, count);
}

void add_required_columns(const Type& record, const std::string& path, std::vector<std::string>& columns) {
  for (const Field& field : record.layout().fields) {
    if (may_be_missing(field)) continue;
    if (field.type->kind == Kind::record) {
      add_required_columns(*field.type, path_to(path, field), columns);
    } else {
      columns.push_back(path_to(path, field));
    }
  }
}

}  // namespace

void read_row(const Type& type, const CsvRow& row, const TextRules& rules, void* into) {
  const Type& plain = without_optional(type);
  if (plain.kind == Kind::record) {
    return read_fields(plain, bound(plain, row.columns)->bindings, row, rules, engage(type, into));
  }
  if (plain.kind == Kind::json) return read_row(row, {}, as<Json>(engage(type, into)));
  if (plain.kind == Kind::map) return read_columns(plain, row, rules, engage(type, into));
  if (row.cells.size() != 1) {
    throw BadRecord(fmt::format("expected one column, with {}, but the header has {}; read several into a struct",
                                expectation_of(type), listed(row.columns)));
  }
  within_field(row.columns[0], [&] { read_cell(type, row.cells[0], rules, into); });
}

void read_row(const CsvRow& row, std::span<const std::string> needed, Json& into) {
  for (const std::string& path : needed) {
    if (!has_column(path, row.columns)) throw_no_column(path, row.columns);
  }
  JsonEditor editor(into);
  for (std::size_t i = 0; i < row.columns.size(); ++i) {
    JsonEditor(editor.member(i, row.columns[i])).set_scalar(Json::Kind::string, row.cells[i]);
  }
  editor.finish(Json::Kind::object, row.columns.size());
}

std::vector<std::string> required_columns(const Type& type) {
  std::vector<std::string> columns;
  if (const Type& plain = without_optional(type); plain.kind == Kind::record) add_required_columns(plain, "", columns);
  return columns;
}

}  // namespace millrace::detail
