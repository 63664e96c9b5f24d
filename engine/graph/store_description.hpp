#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>
#include <utility>
#include <vector>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/engine/graph/operator.hpp>
#include <millrace/state/object_type.hpp>

namespace millrace::detail {

/// Makes a table's row from a stored object, and sends it.
using SendRow = std::function<void(const Outlet&, const RecordInfo&, const void* key, const void* object)>;

/// How a store that keeps one object for each key is read from outside its operator.
struct StoredRows {
  static constexpr char part = 'v';

  const ObjectType* keys = nullptr;
  std::shared_ptr<const ObjectType> objects;
  /// If it is empty, the stored object itself is the row's value.
  SendRow send;
  /// The type of the values that `send` sends. It is null if that type has no codec.
  const Type* sent = nullptr;
};

/// Says how a store's bytes are to be read. Checkpoints keep it, and a program refuses state that was written under
/// another signature. So none of the texts here may ever change for an existing operator.
struct StoreSignature {
  /// The kind of store, such as `count` or `left-stream-join`.
  std::string kind;
  /// The types of its keys, as `signature` spells them.
  std::vector<std::string> keys;
  /// The types of its values, as `loose_signature` spells them.
  std::vector<std::string> values;
  /// Any settings that give the stored bytes their meaning, such as a window's size.
  std::map<std::string, std::string> parameters;

  friend bool operator==(const StoreSignature&, const StoreSignature&) = default;
};

/// What a named store holds. State written under one signature cannot be read under another.
struct StoreDescription {
  std::string name;
  StoreSignature signature;
  /// The signature in words, for messages and for `describe`. Only workers of formats 1 to 3 compare it.
  std::string summary;
  std::optional<Duration> retention;
  /// The kinds of the members of the stored values. The values may gain and lose members between versions of a program.
  StoredKinds kinds;
  std::optional<StoredRows> rows;
  /// For a store that can be read from outside, the type that a reader must ask for. That is a pair of the key and the
  /// value, or a window's result.
  std::type_index types = typeid(void);
  /// Ends the message for a reader that asks for other `types`, if they are not obvious.
  std::string reading_advice;
  /// If the store holds a table's versions, this is the name of the table's own store.
  std::string versions_of;
  /// The earlier names of the members in `kinds`.
  StoredAliases aliases;
  /// The text of each `Meaning` that applies to the store, by the meaning's name.
  std::map<std::string, std::string> meanings;
  /// All tasks of the sub-topology may read what its first task keeps in this store. See `TaskContext::global_state`.
  bool is_global = false;
};

/// Spells a value's type for a store's signature. A struct's fields are left out, because it may gain and lose them.
[[nodiscard]] std::string loose_signature(const Type& type);

/// The kind of a store.
struct StoreKind {
  /// The value for `StoreSignature::kind`.
  std::string name;
  /// The words with which the summary begins. If it is empty, the name is used.
  std::string phrase;
};

/// Describes a store with keys of one type and values of the listed types. Throws `SetupError` if one of the types
/// cannot be stored whole.
[[nodiscard]] StoreDescription describe_store(const std::string& name, const StoreKind& kind, const Type& key,
                                              std::initializer_list<const Type*> values);

/// Describes a store that queries can read. Its operator keeps one `V` for each `K` in the part `StoredRows::part`,
/// under the key's ordered bytes (codec/binary/ordered.hpp).
template <class K, class V>
[[nodiscard]] StoreDescription describe_row_store(const std::string& name, const StoreKind& kind) {
  StoreDescription store = describe_store(name, kind, type_of<K>(), {&type_of<V>()});
  store.rows = {&object_type<K>(), std::make_shared<ObjectTypeOf<V>>()};
  store.types = typeid(std::pair<K, V>);
  return store;
}

}  // namespace millrace::detail
