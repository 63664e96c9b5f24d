#pragma once

#include <functional>
#include <string>
#include <vector>

#include <millrace/engine/planner/plan.hpp>
#include <millrace/engine/query/query.hpp>
#include <millrace/engine/query/store_reader.hpp>

namespace millrace::detail {

/// A store that queries can read. This object must not outlive its plan.
struct ReadableStore {
  const StoreDescription* description = nullptr;
  std::size_t subtopology = 0;
  std::size_t node = 0;
  std::shared_ptr<const StoreReader> reader;
  /// The store that retains earlier versions of the rows, and that store's reader. Both are null if there is none.
  const StoreDescription* versions = nullptr;
  std::shared_ptr<const StoreReader> versions_reader;

  /// How the store's keys are distributed over its tasks.
  enum class Partitioning {
    /// A key may be in any task, as its producers or a processor have chosen. The most likely task is the one that
    /// Kafka's Java producer would choose.
    as_produced,
    /// A key may be in any task. The most likely task is the one that the hash of its ordered bytes chooses.
    likely_hashed,
    /// A key is always in the task that the hash of its ordered bytes chooses.
    hashed,
  };
  Partitioning partitioning = Partitioning::as_produced;

  [[nodiscard]] const std::string& name() const { return description->name; }
  [[nodiscard]] const ObjectType& keys() const { return reader->keys(); }
  [[nodiscard]] bool has_windows() const { return reader->has_windows(); }
  [[nodiscard]] const StoreReader& reader_for(const StoreQuery& query) const {
    return query.at ? *versions_reader : *reader;
  }
  /// The type of the values that `present` passes on. Null if they have no codec.
  [[nodiscard]] const Type* values() const { return reader->values(); }

  /// Returns the partition that most likely has the key. With `Partitioning::hashed`, no other partition can have it.
  [[nodiscard]] std::int32_t likely_partition(std::string_view key, std::int32_t partitions) const;

  /// Returns the `StoreQuery::prefix` that selects the keys which start with this text. Throws `BadQuery`.
  [[nodiscard]] Bytes prefix_for(std::string_view text) const;

  /// Throws `BadQuery` unless the query is valid for this store.
  void check(const StoreQuery& query) const;

  /// Decodes what a query has found, and visits it as the records that the store's operator would send.
  void present(const StoreQuery& query, const KeyResult& found, const std::function<void(const Record&)>& visit) const;
};

[[nodiscard]] std::vector<ReadableStore> readable_stores(const Plan& plan);

/// No store of that name can be queried.
class UnknownStore : public BadQuery {
 public:
  using BadQuery::BadQuery;
};

/// Throws `UnknownStore`.
[[nodiscard]] const ReadableStore& find_store(const std::vector<ReadableStore>& stores, std::string_view name);

/// Like the function above, but also throws `Error` unless `types` equals the store's `StoreDescription::types`.
[[nodiscard]] const ReadableStore& find_store(const std::vector<ReadableStore>& stores, std::string_view name,
                                              std::type_index types);

}  // namespace millrace::detail
