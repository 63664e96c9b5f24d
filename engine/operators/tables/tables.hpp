#pragma once

#include <functional>
#include <string>

#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/operators/collections/collection.hpp>

// The operators that build and store tables. On a table's edge, each key's rows come in order, and a delete is a record
// without a value. Each function here needs its input partitioned by key, and throws `SetupError`.
namespace millrace::detail {

/// An aggregate without a window, or a stored table.
struct TableFold {
  /// Updates the key's object, and the number of rows that the object stands for. If that falls to zero, the key is
  /// deleted.
  using Fold = std::function<void(void* object, const Record&, std::int64_t& rows)>;

  std::string name;
  /// `count`, `sum`, ...
  std::string kind;
  const ObjectType* values = nullptr;
  /// The input is a table.
  bool takes_rows = false;
  /// The type that the store's signature names: the accumulator, or for a built-in aggregate its result.
  const Type* stored = nullptr;
  StoredRows rows;
  std::type_index types = typeid(void);
  Fold fold;
  Collections collections;
  /// If it is set, it returns whether a record would leave the key's object as it is. Such a record gives no result.
  std::function<bool(const void* object, const Record&)> ignores;
};

Edge add_fold(Graph& graph, Edge input, const TableFold& fold);

/// Makes a node from `add_fold` delete each row that has not changed for `ttl` of event time.
void expire_rows(Graph& graph, Edge fold, Duration ttl);

/// Turns a table's rows into changes to groups. For each row, the operator stores the member that `assign` returns.
struct Regrouping {
  std::string name;
  const ObjectType& keys;
  const ObjectType& values;
  /// The type of a member, which is a pair of a group and a value.
  const ObjectType& members;
  std::function<void(const Record&, void* member)> assign;
  /// Appends a member's group as bytes.
  std::function<void(const void* member, std::string& out)> append_group;
  /// Sends the change that removes the old member from its group and adds the new one. One of the two may be null.
  std::function<void(const Outlet&, const RecordInfo&, const void* old_member, const void* new_member)> send;
};

Edge add_regrouping(Graph& graph, Edge input, const Regrouping& regrouping);

/// Adds a node that passes on at most one row of a key in each `interval` of wall-clock time. A key's last row is
/// always passed on in the end.
Edge add_rate_limit(Graph& graph, Edge input, const std::string& name, const ObjectType& keys, const ObjectType& values,
                    Duration interval);

}  // namespace millrace::detail
