#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <millrace/engine/graph/graph.hpp>
#include <millrace/sql/types/descriptors.hpp>
#include <millrace/state/store.hpp>

/// What SQL's operators share.
///
/// A query whose rows can change is a stream of *changes*. Each is a row whose last cell, its *weight*, is 1 if the row
/// is added and -1 if it is removed. An update removes the old row and then adds the new one.
namespace millrace::detail::sql {

/// An edge whose records have rows of these types as their keys and values.
struct KeyedRows {
  /// Returns the edge after a repartition by key.
  [[nodiscard]] Edge partitioned(Graph& graph, const std::string& name) const;

  Edge edge;
  std::vector<DataType> keys;
  std::vector<DataType> values;
};

/// Turns rows of one type into bytes in the stored format, and back.
class RowPacker {
 public:
  explicit RowPacker(const std::vector<DataType>& types) : layout_(&row_objects(types).layout()) {}

  /// Replaces `out`.
  void pack(const Value* row, std::string& out) const { append_stored(*layout_, row, out.erase()); }
  void unpack(std::string_view packed, Value* row) const { read_stored(*layout_, packed, row); }

 private:
  const Type* layout_;
};

/// Appends bytes that tell a packed row from all others, and that are short enough for a store's key.
void append_row_identity(std::string_view packed, std::string& key);

struct SortKey {
  DataType type;
  std::size_t cell = 0;
  bool is_descending = false;
  bool nulls_first = true;
};

/// Appends bytes that sort as the row does.
void append_sort_keys(const std::vector<SortKey>& keys, const Value* row, std::string& out);

/// Returns the types without the last, which is a weight.
[[nodiscard]] std::vector<DataType> without_weight(std::vector<DataType> types);

}  // namespace millrace::detail::sql
