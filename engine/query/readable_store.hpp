#pragma once

#include <functional>
#include <string>
#include <vector>

#include <millrace/engine/planner/plan.hpp>
#include <millrace/engine/query/query.hpp>
#include <millrace/engine/query/store_reader.hpp>

namespace millrace::detail {

/// A store that can be read from outside its operator. It must not outlive its plan.
struct ReadableStore {
  const StoreDescription* description = nullptr;
  std::size_t subtopology = 0;
  std::size_t node = 0;
  std::shared_ptr<const StoreReader> reader;
  /// The store that retains its rows' earlier versions, and that store's reader. Both are null if there is none.
  const StoreDescription* versions = nullptr;
  std::shared_ptr<const StoreReader> versions_reader;

  enum class Partitioning {
    /// A key may be anywhere, as its producers or a processor have chosen. It is likeliest where Kafka's Java producer
    /// would put it.
    as_produced,
    /// The same, but it is likeliest where its hash says.
    likely_hashed,
    hashed,
  };
  Partitioning partitioning = Partitioning::as_produced;

  [[nodiscard]] const std::string& name() const { return description->name; }
  [[nodiscard]] const ObjectType& keys() const { return reader->keys(); }
  [[nodiscard]] bool has_windows() const { return reader->has_windows(); }
  [[nodiscard]] const StoreReader& reader_for(const StoreQuery& query) const {
    return query.at ? *versions_reader : *reader;
  }
  /// Of the values that `present` gives. Null if they have no codec.
  [[nodiscard]] const Type* values() const { return reader->values(); }

  /// The partition of so many that has the key, or with another spread than `hashed` is likeliest to.
  [[nodiscard]] std::int32_t likely_partition(std::string_view key, std::int32_t partitions) const;

  /// A question's `prefix` for keys that start with this text. Throws `BadQuery`.
  [[nodiscard]] Bytes prefix_for(std::string_view text) const;

  /// Throws `BadQuery` unless the question suits this store.
  void check(const StoreQuery& query) const;

  /// Visits what was found for a question, as the records that the store's operator would send.
  void present(const StoreQuery& query, const KeyResult& found, const std::function<void(const Record&)>& visit) const;
};

[[nodiscard]] std::vector<ReadableStore> readable_stores(const Plan& plan);

/// There is no store of that name that can be read.
class UnknownStore : public BadQuery {
 public:
  using BadQuery::BadQuery;
};

/// Throws `UnknownStore`.
[[nodiscard]] const ReadableStore& find_store(const std::vector<ReadableStore>& stores, std::string_view name);

/// The same, and it throws `Error` unless the store has these `types`, as its description has them.
[[nodiscard]] const ReadableStore& find_store(const std::vector<ReadableStore>& stores, std::string_view name,
                                              std::type_index types);

}  // namespace millrace::detail
