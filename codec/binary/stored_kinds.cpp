// Lists the parts of a stored type, so that a program's types can be compared with those of existing state.
#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/codec/reflect/values.hpp>

namespace millrace::detail {
namespace {

struct StoredParts {
  StoredKinds kinds;
  StoredAliases aliases;
};

// `enclosing` holds the types around this one. It stops the recursion at a record that contains itself.
void add_parts(const Type& type, const std::string& path, std::vector<const Type*> enclosing, StoredParts& parts) {
  std::string& kind = parts.kinds[path] = name_of(type.kind);
  if (std::ranges::count(enclosing, &type) > 0) return;
  enclosing.push_back(&type);
  switch (type.kind) {
    case Kind::time:
    case Kind::duration:
      kind += fmt::format(" in units of {}/{} s", type.tick_numerator, type.tick_denominator);
      return add_parts(*type.element, path + ".count()", enclosing, parts);
    case Kind::map:
      add_parts(*type.key, path + "[key]", enclosing, parts);
      [[fallthrough]];
    case Kind::optional:
    case Kind::list:
    case Kind::set:
      return add_parts(*type.element, path + "[]", enclosing, parts);
    case Kind::tuple: {
      const std::vector<Field>& fields = type.layout().fields;
      kind += fmt::format(" of {}", fields.size());
      for (std::size_t index = 0; index < fields.size(); ++index) {
        // A long array lists only its first element, since all have the same type.
        if (index > 0 && fields[index].type == fields[index - 1].type && fields.size() > max_fields) continue;
        add_parts(*fields[index].type, fmt::format("{}[{}]", path, index), enclosing, parts);
      }
      return;
    }
    case Kind::variant:
    case Kind::record:
      for (const Field& field : type.layout().fields) {
        const std::string_view name = type.kind == Kind::record ? field.member : field.name;
        add_parts(*field.type, fmt::format("{}.{}", path, name), enclosing, parts);
        for (const std::string_view alias : field.aliases) {
          if (std::ranges::count(type.layout().fields, alias, &Field::member) == 0)
            parts.aliases[fmt::format("{}.{}", path, alias)] = fmt::format("{}.{}", path, name);
        }
      }
      return;
    default:
      return;
  }
}

StoredParts stored_parts(const Type& type) {
  StoredParts parts;
  add_parts(type, "", {}, parts);
  return parts;
}

}  // namespace

StoredKinds stored_kinds(const Type& type) { return stored_parts(type).kinds; }

StoredAliases stored_aliases(const Type& type) { return stored_parts(type).aliases; }

}  // namespace millrace::detail
