#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>

#include <millrace/engine/graph/store_description.hpp>
#include <millrace/engine/query/query.hpp>

namespace millrace::detail {

class TaskReader;

/// The `StoreDescription::types` of a store whose values have no C++ type, so that only HTTP serves them.
struct OnlyAsJson {};

/// Answers queries about one store from its stored bytes, without running its operator. An operator provides one
/// through `OperatorDefinition::reader_of`, unless `RowStoreReader` suits its store. It is used from several threads at
/// once.
class StoreReader {
 public:
  virtual ~StoreReader() = default;

  /// Whether a key's answer is a list of windows, which a query may limit with `from` and `to`. Otherwise it is one
  /// row.
  [[nodiscard]] virtual bool has_windows() const { return false; }

  [[nodiscard]] virtual const ObjectType& keys() const = 0;
  /// The type of the values that `present` sends. Null if they have no codec.
  [[nodiscard]] virtual const Type* values() const = 0;

  /// Adds one task's row or windows for a key to `into`. The key is given as ordered bytes.
  virtual void read(TaskReader& task, std::string_view key, KeyResult& into) const = 0;

  /// Finds the first `most` keys of a page in one task, usually by calling `TaskReader::add_keys`.
  virtual void list_keys(TaskReader& task, std::size_t most, std::set<std::string>& keys) const = 0;

  /// Decodes what `read` has found, perhaps on another worker, and sends it as the operator would send its results.
  virtual void present(const KeyResult& found, const Outlet& outlet) const = 0;
};

/// Reads a store that keeps one object for each key, as `StoredRows` describes.
class RowStoreReader : public StoreReader {
 public:
  /// The description must outlive the reader, and have `rows`.
  explicit RowStoreReader(const StoreDescription& store) : store_(store) {}

  [[nodiscard]] const ObjectType& keys() const override { return *store_.rows->keys; }
  [[nodiscard]] const Type* values() const override;
  void read(TaskReader& task, std::string_view key, KeyResult& into) const override;
  void list_keys(TaskReader& task, std::size_t most, std::set<std::string>& keys) const override;
  void present(const KeyResult& found, const Outlet& outlet) const override;

 protected:
  /// Decodes the cell into a stored object.
  virtual void decode(const ResultCell& cell, void* object) const;

  const StoreDescription& store_;
};

}  // namespace millrace::detail
