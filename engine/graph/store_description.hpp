#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>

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

/// What a named store holds. State written under one signature cannot be read under another.
struct StoreDescription {
  std::string name;
  std::string signature;
  std::optional<Duration> retention;
  /// Of its accumulator, which may gain and lose members.
  StoredKinds kinds;
  std::optional<StoredRows> rows;
  /// For a store that can be read from outside: of a pair of the key and the value, or of a window's result.
  std::type_index types = typeid(void);
  /// For a store of a table's versions: the table's store.
  std::string versions_of;
  /// The earlier names of the members in `kinds`.
  StoredAliases aliases;
  /// What the program has stated of its contents, by name.
  std::map<std::string, std::string> meanings;
};

/// For a store's signature. A struct's fields are left out, since it may gain and lose them.
[[nodiscard]] std::string loose_signature(const Type& type);

/// Describes a store of `what` with keys of one type and values of some. Throws `SetupError` if they cannot be stored
/// whole.
[[nodiscard]] StoreDescription describe_store(const std::string& name, std::string_view what, const Type& key,
                                              std::initializer_list<const Type*> values);

}  // namespace millrace::detail
