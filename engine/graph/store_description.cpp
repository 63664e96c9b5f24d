#include <millrace/engine/graph/store_description.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/reflect/enum_numbers.hpp>
#include <millrace/codec/reflect/values.hpp>

namespace millrace::detail {

std::string loose_signature(const Type& type) {
  return type.kind <= Kind::duration ? signature(type) : std::string(name_of(type.kind));
}

StoreDescription describe_store(const std::string& name, const StoreKind& kind, const Type& key,
                                std::initializer_list<const Type*> values) {
  require_whole(key, fmt::format("the key of store '{}'", name));
  StoreDescription store{.name = name, .signature = {.kind = kind.name, .keys = {signature(key)}}};
  add_enum_numbers(key, store.kinds);
  for (std::size_t index = 0; const Type* value : values) {
    add_enum_numbers(*value, store.kinds);
    require_whole(*value, fmt::format("store '{}'", name));
    store.signature.values.push_back(loose_signature(*value));
    const std::string side = values.size() > 1 ? fmt::format("[{}]", index++) : "";
    for (const auto& [path, stored_as] : stored_kinds(*value)) store.kinds[side + path] = stored_as;
    for (const auto& [alias, path] : stored_aliases(*value)) store.aliases[side + alias] = side + path;
  }
  store.summary =
      fmt::format("{} of{}{} by key {}", kind.phrase.empty() ? kind.name : kind.phrase, values.size() == 0 ? "" : " ",
                  fmt::join(store.signature.values, " and "), signature(key));
  return store;
}

}  // namespace millrace::detail
