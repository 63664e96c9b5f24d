#include <millrace/engine/graph/store_description.hpp>

#include <fmt/format.h>

#include <millrace/codec/reflect/enum_numbers.hpp>
#include <millrace/codec/reflect/values.hpp>

namespace millrace::detail {

std::string loose_signature(const Type& type) {
  return type.kind <= Kind::duration ? signature(type) : std::string(name_of(type.kind));
}

// Signatures are kept in checkpoints: a change to this text refuses every application's state.
StoreDescription describe_store(const std::string& name, std::string_view what, const Type& key,
                                std::initializer_list<const Type*> values) {
  require_whole(key, fmt::format("the key of store '{}'", name));
  StoreDescription store{.name = name, .signature = fmt::format("{} of", what)};
  add_enum_numbers(key, store.kinds);
  for (std::size_t index = 0; const Type* value : values) {
    add_enum_numbers(*value, store.kinds);
    require_whole(*value, fmt::format("store '{}'", name));
    store.signature += (index == 0 ? " " : " and ") + loose_signature(*value);
    const std::string side = values.size() > 1 ? fmt::format("[{}]", index++) : "";
    for (const auto& [path, kind] : stored_kinds(*value)) store.kinds[side + path] = kind;
    for (const auto& [alias, path] : stored_aliases(*value)) store.aliases[side + alias] = side + path;
  }
  store.signature += " by key " + signature(key);
  return store;
}

}  // namespace millrace::detail
