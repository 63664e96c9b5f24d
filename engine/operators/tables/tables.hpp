#pragma once

#include <functional>
#include <string>

#include <millrace/engine/graph/graph.hpp>

// The operators that make tables and keep them. On a table's edge, a key's rows come in order, and a delete is a record
// without a value. Each function here needs its input partitioned by key, and throws `SetupError`.
namespace millrace::detail {

/// An aggregate without a window, or a stored table.
struct TableFold {
  /// Changes the key's object, and the number of rows that it holds. At zero the key is deleted.
  using Fold = std::function<void(void* object, const Record&, std::int64_t& rows)>;

  std::string name;
  /// `count`, `sum`, ...
  std::string kind;
  const ObjectType* values = nullptr;
  /// Its input is a table.
  bool takes_rows = false;
  /// The type that stored state depends on.
  const Type* stored = nullptr;
  StoredRows rows;
  std::type_index types = typeid(void);
  Fold fold;
};

Edge add_fold(Graph& graph, Edge input, const TableFold& fold);

/// Has the node that `add_fold` made delete each row that has not changed for `ttl` of event time.
void expire_rows(Graph& graph, Edge fold, Duration ttl);

/// Turns a table's rows into changes to groups. It stores for each row what `assign` makes of it.
struct Regrouping {
  std::string name;
  const ObjectType& keys;
  const ObjectType& values;
  /// A pair of a group and a value.
  const ObjectType& members;
  std::function<void(const Record&, void* member)> assign;
  /// As bytes.
  std::function<void(const void* member, std::string& out)> append_group;
  /// Sends what takes the one member out of their group and puts the other in. One of them may be null.
  std::function<void(const Outlet&, const RecordInfo&, const void* old_member, const void* new_member)> send;
};

Edge add_regrouping(Graph& graph, Edge input, const Regrouping& regrouping);

/// Passes on at most one row of a key in each `interval` of the wall clock, and always the last.
Edge add_rate_limit(Graph& graph, Edge input, const std::string& name, const ObjectType& keys, const ObjectType& values,
                    Duration interval);

}  // namespace millrace::detail
