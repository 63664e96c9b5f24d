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

/// Sends one row of a table, which it makes of a stored object.
using SendRow = std::function<void(const Outlet&, const RecordInfo&, const void* key, const void* object)>;

/// How a store that keeps one object for each key is read from outside its operator.
struct StoredRows {
  static constexpr char part = 'v';

  const ObjectType* keys = nullptr;
  std::shared_ptr<const ObjectType> objects;
  /// Without it, the object is the row's value.
  SendRow send;
  /// Of what `send` sends. Null if that has no codec.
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
  /// The signature in words, for messages and for `describe`. It may change freely.
  std::string summary;
  std::optional<Duration> retention;
  /// Of its accumulator, which may gain and lose members.
  StoredKinds kinds;
  std::optional<StoredRows> rows;
  /// For a store that can be read from outside: of a pair of the key and the value, or of a window's result.
  std::type_index types = typeid(void);
  /// Ends the message for a reader that asks for other `types`, if they are not obvious.
  std::string reading_advice;
  /// For a store of a table's versions: the table's store.
  std::string versions_of;
  /// The earlier names of the members in `kinds`.
  StoredAliases aliases;
  /// What the program has stated of its contents, by name.
  std::map<std::string, std::string> meanings;
};

/// For a store's signature. A struct's fields are left out, since it may gain and lose them.
[[nodiscard]] std::string loose_signature(const Type& type);

/// The kind of a store.
struct StoreKind {
  /// For `StoreSignature::kind`.
  std::string name;
  /// How the summary begins, if not with the name.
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
