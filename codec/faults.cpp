#include <millrace/codec/faults.hpp>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>

namespace millrace::detail {
namespace {

template <class Spell>
std::string choices(const Type& type, Spell spell) {
  const std::vector<Field>& fields = type.layout().fields;
  std::string text;
  for (const Field& field : fields) {
    if (!text.empty()) text += &field == &fields.back() ? " or " : ", ";
    text += spell(field);
  }
  return text;
}

[[noreturn]] void throw_after(std::string path, const BadRecord& fault) {
  if (!fault.field().empty() && !fault.field().starts_with('[')) path += '.';
  if (dynamic_cast<const UnknownKind*>(&fault) != nullptr) throw UnknownKind(path + fault.field(), fault.cause());
  throw BadRecord(path + fault.field(), fault.cause());
}

}  // namespace

std::string expectation_of(const Type& type) {
  switch (type.kind) {
    case Kind::nothing:
      return "null";
    case Kind::boolean:
      return "true or false";
    case Kind::integer:
      return type.is_decimal() ? "a number" : "an integer";
    case Kind::real:
      return "a number";
    case Kind::string:
      return "a string";
    case Kind::bytes:
      return "a string of base64";
    case Kind::time:
      return "a time";
    case Kind::duration:
      return "a duration";
    case Kind::enumeration:
      if (type.layout().fields.empty()) return "an integer";
      return choices(type, [](const Field& name) { return excerpt(name.name); });
    case Kind::optional:
      return expectation_of(*type.element);
    case Kind::list:
    case Kind::set:
      return "an array";
    case Kind::tuple:
      return fmt::format("an array of {} elements", type.layout().fields.size());
    case Kind::map:
    case Kind::record:
      return "an object";
    case Kind::variant:
      return choices(type, [](const Field& alternative) {
        return alternative.type->kind == Kind::record ? fmt::format(R"({{"type":"{}",...}})", alternative.name)
                                                      : expectation_of(*alternative.type);
      });
    default:
      return "a value";
  }
}

void throw_mismatch(std::string_view expected, std::string_view token) {
  constexpr std::size_t longest = 40;
  std::string found(token.substr(0, longest));
  if (token.size() > longest) found += "...";
  if (token.starts_with('{')) found = "an object";
  if (token.starts_with('[')) found = "an array";
  if (token.starts_with('"')) found = "the string " + excerpt(token.substr(1, token.size() - 2));
  throw BadRecord(fmt::format("expected {}, found {}", expected, found));
}

void throw_mismatch(std::string_view expected, const Json& found) {
  throw_mismatch(expected, std::string_view(found.dump()));
}

void throw_within(std::string_view name, const BadRecord& fault) {
  const std::string shown = excerpt(name);
  throw_after(shown.size() == name.size() + 2 && !name.empty() ? std::string(name) : shown, fault);
}

void throw_within(std::size_t index, const BadRecord& fault) { throw_after(fmt::format("[{}]", index), fault); }

void throw_missing(const Field& field) {
  throw BadRecord(std::string(field.name), fmt::format("expected {}, but it is missing", expectation_of(*field.type)));
}

void throw_too_large(std::size_t size) {
  throw BadRecord(fmt::format("the record has {} bytes, over the limit of {} MiB", size, max_record_bytes >> 20));
}

}  // namespace millrace::detail
