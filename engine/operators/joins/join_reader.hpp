#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/query/store_reader.hpp>

namespace millrace::detail {

/// Answers queries about a join's store. A key's value is a JSON object with what the store holds for each side.
class JoinReader : public StoreReader {
 public:
  explicit JoinReader(const ObjectType& keys) : keys_(keys) {}

  [[nodiscard]] const ObjectType& keys() const final { return keys_; }
  [[nodiscard]] const Type* values() const final;
  void read(TaskReader& task, std::string_view key, KeyResult& into) const final;
  void present(const KeyResult& found, const Outlet& outlet) const final;

 private:
  /// Returns the key's value as JSON, or an empty string if the task has nothing for the key.
  [[nodiscard]] virtual std::string json_for(TaskReader& task, std::string_view key) const = 0;

  const ObjectType& keys_;
};

/// Where a join keeps the rows of one of its tables.
struct JoinedRows {
  enum class Form {
    /// The entry's object is the row.
    plain,
    /// The same, but the second mark is 1 for a delete.
    marks_deletes,
    /// The entry's object is a string that has the row in the stored format.
    in_string,
    /// The part has the rows' versions (engine/operators/tables/versions.cpp), of which queries see the latest.
    versions,
  };

  /// "left" or "right".
  std::string_view side;
  char part = 0;
  const ObjectType* rows = nullptr;
  Form form = Form::plain;
};

/// Gives a join's node a definition with all the defaults, under which queries read these rows from its first store.
void make_rows_readable(OperatorNode& node, const ObjectType& keys, std::vector<JoinedRows> sides);

}  // namespace millrace::detail
