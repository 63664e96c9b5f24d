// The functions that build and read arrays, maps and rows.
#include <algorithm>

#include <fmt/format.h>

#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/functions/function.hpp>

namespace millrace::detail::sql {
namespace {

void gather_arguments(Value& out, Arguments in) {
  std::vector<Value>& items = out.mutable_items();
  items.resize(in.size());
  for (std::size_t index = 0; index < in.size(); ++index) items[index] = in[index];
}

// Returns the position of a key in a map's items, or their number. If JSON has repeated the key, the last one counts.
std::size_t find_key(const DataType& type, std::span<const Value> items, const Value& key) {
  for (std::size_t end = items.size(); end > 0; end -= 2) {
    if (compare(type, items[end - 2], key) == 0) return end - 2;
  }
  return items.size();
}

Expr make_map(Call& call) {
  if (call.arguments.empty() || call.arguments.size() % 2 != 0) call.refuse("it takes keys and values in turn");
  const DataType key = call.unify(0, 2);
  return call.make(map_of(key, call.unify(1, 2)), each_row([key](Value& out, Arguments in) {
                     std::vector<Value>& items = out.mutable_items();
                     items.clear();
                     for (std::size_t index = 0; index < in.size(); index += 2) {
                       if (in[index].is_null) throw Error("a map's key is NULL");
                       const std::size_t at = find_key(key, items, in[index]);
                       if (at == items.size()) items.insert(items.end(), 2, in[index]);
                       items[at + 1] = in[index + 1];
                     }
                   }));
}

Expr make_row(Call& call) {
  std::vector<std::string> names;
  while (names.size() < call.arguments.size()) names.push_back(fmt::format("EXPR${}", names.size()));
  return call.make(row_of(names, types_of(call.arguments)), each_row(gather_arguments));
}

Expr item_at(Call& call) {
  const DataType type = call.type(0);
  if (type.id != TypeId::map) {
    call.expect("ai");
    if (call.arguments[1]->is_constant() && call.constant_at(1).integer < 1) throw TypeError("arrays count from 1");
    return call.make(type.parts.front(), strict([](Value& out, Arguments in) {
                       out.is_null = in[1].integer < 1 || in[1].integer > std::ssize(in[0].items());
                       if (!out.is_null) out = in[0].items()[in[1].integer - 1];
                     }));
  }
  if (!is_assignable(call.type(1), type.parts.front())) call.refuse();
  call.arguments[1] = cast(call.arguments[1], type.parts.front(), call.zone, OnFailure::null);
  return call.make(type.parts.back(), strict([key = type.parts.front()](Value& out, Arguments in) {
                     const std::size_t at = find_key(key, in[0].items(), in[1]);
                     out.is_null = at == in[0].items().size();
                     if (!out.is_null) out = in[0].items()[at + 1];
                   }));
}

// The binder has checked the field's name.
Expr field_of(Call& call) {
  const DataType& row = call.type(0);
  const std::size_t index = std::ranges::find(row.names, call.constant_at(1).text) - row.names.begin();
  return make_expression({.form = Expression::Form::field,
                          .type = row.parts.at(index),
                          .name = call.name,
                          .arguments = call.arguments,
                          .column = index});
}

Expr array_contains(Call& call) {
  call.expect("ax");
  const std::optional<DataType> element = common_type(call.type(0).parts.front(), call.type(1));
  if (!element || !element->is_comparable()) call.refuse();
  call.arguments = {cast(call.arguments[0], array_of(*element), call.zone),
                    cast(call.arguments[1], *element, call.zone)};
  return call.make(TypeId::boolean, each_row([type = *element](Value& out, Arguments in) {
                     out.is_null = in[0].is_null;
                     const auto is_wanted = [&](const Value& item) { return compare(type, item, in[1]) == 0; };
                     out.boolean = !out.is_null && std::ranges::any_of(in[0].items(), is_wanted);
                   }));
}

Expr join_array(Call& call) {
  call.expect("as|s");
  call.arguments[0] = cast(call.arguments[0], array_of(TypeId::string), call.zone);
  return call.make(
      TypeId::string, strict([](Value& out, Arguments in) {
        out.text.clear();
        std::string_view between;
        for (const Value& item : in[0].items()) {
          if (item.is_null && in.size() < 3) continue;
          out.text.append(std::exchange(between, in[1].text)).append(item.is_null ? in[2].text : item.text);
          check_result_size(out.text.size());
        }
      }));
}

Expr keys_or_values(Call& call) {
  call.expect("m");
  const std::size_t first = call.name == "MAP_KEYS" ? 0 : 1;
  return call.make(array_of(call.type(0).parts[first]), strict([first](Value& out, Arguments in) {
                     out.mutable_items().clear();
                     for (std::size_t at = first; at < in[0].items().size(); at += 2)
                       out.mutable_items().push_back(in[0].items()[at]);
                   }));
}

}  // namespace

void define_collections(Functions& functions) {
  functions.define("ARRAY", [](Call& call) {
    call.expect("x*");
    const DataType type = array_of(call.unify());
    return call.make(type, each_row(gather_arguments));
  });
  functions.define("MAP", make_map);
  functions.define("ROW", make_row);
  functions.define("[]", item_at);
  functions.define(".", field_of);
  functions.define("ARRAY_CONTAINS", array_contains);
  functions.define("ARRAY_JOIN", join_array);
  functions.define("MAP_KEYS,MAP_VALUES", keys_or_values);
  functions.define("CARDINALITY", [](Call& call) {
    call.expect(!call.arguments.empty() && call.type(0).id == TypeId::map ? "m" : "a");
    return call.make(TypeId::int32, strict([step = std::ssize(call.type(0).parts)](Value& out, Arguments in) {
                       out.integer = std::ssize(in[0].items()) / step;
                     }));
  });
}

}  // namespace millrace::detail::sql
