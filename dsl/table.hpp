#pragma once

#include <optional>
#include <string>

#include <millrace/dsl/ranking.hpp>
#include <millrace/dsl/read_model.hpp>
#include <millrace/dsl/stream.hpp>
#include <millrace/engine/operators/read_models/read_model_node.hpp>
#include <millrace/engine/operators/tables/tables.hpp>
#include <millrace/engine/operators/tables/versions.hpp>

namespace millrace {

template <class K, class V>
class StoredTable;
template <class G, class K, class V>
class GroupedTable;

namespace detail {

template <class K, class V, class F>
Cursor filter_rows(const Cursor& rows, F keep) {
  require_predicate<F, K, V>();
  return rows.then_passing("filter", [keep](const Record& row, const Outlet& outlet) {
    outlet.send({row.info, row.key, row.value != nullptr && call<K, V>(keep, row) ? row.value : nullptr});
  });
}

template <class K, class V, class F>
Cursor map_rows(const Cursor& rows, F make) {
  static_assert(!std::is_void_v<ResultOf<F, K, V>>, "map_values' function must return the new value");
  return rows.then("map_values", [make](const Record& row, const Outlet& outlet) {
    if (row.value == nullptr) return outlet.send(row);
    const ResultOf<F, K, V>& made = call_owned<K, V>(make, row);
    outlet.send({row.info, row.key, &made});
  });
}

}  // namespace detail

/// The latest value `V` of each key `K`, like a database table that keeps changing. Get one from `Topology::table`,
/// `Stream::to_table`, or an aggregate without a window.
///
/// A table flows through the topology as a stream of updates and deletes. It is a handle and stores nothing by itself:
/// each operator that needs the rows keeps them in its own store. Functions take the same forms as for a `Stream`, and
/// are never called for a delete.
template <class K, class V>
class Table : public detail::Ranking<Table<K, V>> {
 public:
  using Key = K;
  using Value = V;

  explicit Table(const detail::Cursor& cursor) : cursor_(cursor) {}

  /// Keeps the rows for which `keep` returns true. Every other row becomes a delete.
  template <class F>
  [[nodiscard]] Table filter(F keep) const {
    return Table(detail::filter_rows<K, V>(cursor_, std::move(keep)));
  }

  /// Replaces each row's value with the result of `make`.
  template <class F>
  [[nodiscard]] auto map_values(F make) const {
    return Table<K, detail::ResultOf<F, K, V>>(detail::map_rows<K, V>(cursor_, std::move(make)));
  }

  /// Keeps the rows in a store with this name, so that they can be queried and can expire.
  StoredTable<K, V> store(const std::string& name) const {
    const auto keep = [](void* row, const detail::Record& record, std::int64_t& rows) {
      rows = record.value != nullptr ? 1 : 0;
      if (rows > 0) detail::as<V>(row) = record.value_as<V>();
    };
    const detail::TableFold fold{.name = name,
                                 .kind = "table",
                                 .values = &detail::object_type<V>(),
                                 .takes_rows = true,
                                 .stored = &detail::type_of<V>(),
                                 .rows = {&detail::object_type<K>(), std::make_shared<detail::ObjectTypeOf<V>>()},
                                 .types = typeid(std::pair<K, V>),
                                 .fold = keep};
    const detail::Edge stored = detail::add_fold(*cursor_.graph, cursor_.by_key<K, V>(name), fold);
    cursor_.graph->operator_at(stored).keeps_values = true;
    return StoredTable<K, V>(cursor_.keyed_at(stored));
  }

  /// Limits how often each key is updated. A key's first change passes at once. After that, only its latest change
  /// passes in each `interval` of wall-clock time.
  [[nodiscard]] Table limit_rate(const std::string& name, Duration interval) const {
    return Table(
        cursor_.keyed_at(detail::add_rate_limit(*cursor_.graph, cursor_.by_key<K, V>(name), name,
                                                detail::object_type<K>(), detail::object_type<V>(), interval)));
  }

  /// Groups the rows by the key that `group_of` returns, ready for aggregation.
  template <class F>
  [[nodiscard]] auto group_by(F group_of) const {
    using Group = detail::ResultOf<F, K, V>;
    static_assert(!std::is_void_v<Group>, "this function must return the key");
    return GroupedTable<Group, K, V>(
        cursor_, [group_of](const detail::Record& row) { return Group(detail::call<K, V>(group_of, row)); });
  }

  /// Joins the rows that have equal keys, like an inner join in SQL. Each row of the result is `combine(left, right)`.
  /// `combine` may also take `(key, left, right)`.
  template <class RightKey, class R, class F>
  [[nodiscard]] auto join(const std::string& name, const Table<RightKey, R>& right, F combine) const {
    return by_key<detail::JoinKind::inner>(name, right, combine);
  }
  /// Like `join`, but keeps the left rows that have no partner. `combine` gets the right row as a `std::optional`.
  template <class RightKey, class R, class F>
  [[nodiscard]] auto left_join(const std::string& name, const Table<RightKey, R>& right, F combine) const {
    return by_key<detail::JoinKind::left>(name, right, combine);
  }
  /// Like `join`, but keeps the rows of either side that have no partner. `combine` gets both rows as a
  /// `std::optional`.
  template <class RightKey, class R, class F>
  [[nodiscard]] auto outer_join(const std::string& name, const Table<RightKey, R>& right, F combine) const {
    return by_key<detail::JoinKind::outer>(name, right, combine);
  }

  /// A foreign-key join: joins each row with the row of `right` whose key `key_of` returns. If `key_of` returns an
  /// empty `std::optional`, the row matches nothing. The result has this table's keys.
  template <class RightKey, class R, class KeyOf, class F>
  [[nodiscard]] auto join(const std::string& name, const Table<RightKey, R>& right, KeyOf key_of, F combine) const {
    return by_foreign_key<detail::JoinKind::inner>(name, right, key_of, combine);
  }
  /// Like the foreign-key `join`, but keeps the rows that have no partner. `combine` gets the right row as a
  /// `std::optional`.
  template <class RightKey, class R, class KeyOf, class F>
  [[nodiscard]] auto left_join(const std::string& name, const Table<RightKey, R>& right, KeyOf key_of,
                               F combine) const {
    return by_foreign_key<detail::JoinKind::left>(name, right, key_of, combine);
  }

  /// Returns the table's changes as a stream. A delete has an empty value.
  [[nodiscard]] Stream<K, std::optional<V>> to_stream() const {
    return Stream<K, std::optional<V>>(
        cursor_.then_passing("to_stream", [](const detail::Record& row, const detail::Outlet& outlet) {
          const std::optional<V> value = detail::side_of<V, true>(row.value);
          outlet.send({row.info, row.key, &value});
        }));
  }

  /// Writes the table's changes to a topic. A delete is written as a tombstone.
  void to(const std::string& topic, const SinkOptions<V, K>& options = {}) const {
    detail::add_sink(*cursor_.graph, {cursor_.edge}, detail::describe_sink(topic, true, options),
                     detail::encoder_for(options));
  }

  /// Keeps a copy of the table's committed rows outside Kafka. `model` is a `postgres_table`, a `redis_keys`, or a
  /// `std::shared_ptr` to a `ReadModel<K, V>`. Rows that have not yet been written wait in the store `name`.
  template <class Model>
  void into(const std::string& name, const Model& model) const {
    detail::add_read_model(
        *cursor_.graph, {cursor_.by_key<K, V>(name)},
        {name, detail::object_type<K>(), detail::object_type<V>(), detail::destination_of<K, V>(model)});
  }

  /// For the library's own use.
  [[nodiscard]] const detail::Cursor& cursor() const { return cursor_; }
  static constexpr detail::Lookup lookup = detail::Lookup::as_of;

 private:
  friend detail::Ranking<Table>;

  // The ranking of all rows is a table with the one key `all`.
  template <bool Highest, class F>
  auto rank(const std::string& name, std::size_t count, F score) const {
    return group_by([](const V&) { return std::string("all"); }).template rank<Highest>(name, count, score);
  }

  template <detail::JoinKind Kind, class RightKey, class R, class F>
  auto by_key(const std::string& name, const Table<RightKey, R>& right, F combine) const {
    using Join = detail::TypedJoin<Kind, K, V, RightKey, R, F>;
    return Table<K, typename Join::Result>(cursor_.keyed_at(detail::add_table_join(
        *cursor_.graph, cursor_.edge, cursor_.edge_of(right.cursor()), Join::by_key(name, combine))));
  }

  template <detail::JoinKind Kind, class RightKey, class R, class KeyOf, class F>
  auto by_foreign_key(const std::string& name, const Table<RightKey, R>& right, KeyOf key_of, F combine) const {
    using Join = detail::TypedJoin<Kind, K, V, RightKey, R, F>;
    return Table<K, typename Join::Result>(cursor_.keyed_at(detail::add_foreign_key_join(
        *cursor_.graph, cursor_.edge, cursor_.edge_of(right.cursor()), Join::by_reference(name, key_of, combine))));
  }

  detail::Cursor cursor_;
};

/// A table whose rows are kept in a store. `Table::store` returns one, and so does an aggregate of a stream without a
/// window.
template <class K, class V>
class StoredTable : public Table<K, V> {
 public:
  using Table<K, V>::Table;

  /// Deletes each row that has not changed for this long in event time. An aggregate then starts again from its initial
  /// value.
  StoredTable ttl(Duration time_to_live) const {
    detail::expire_rows(*this->cursor().graph, this->cursor().edge, time_to_live);
    return *this;
  }

  /// Keeps the earlier versions of each row, so that a query can ask for any time up to `retention` before the
  /// watermark. The versions are in a second store, `NAME-versions`.
  StoredTable retain(Duration retention) const {
    detail::retain_versions(*this->cursor().graph, this->cursor().edge, std::make_shared<detail::ObjectTypeOf<V>>(),
                            retention);
    return *this;
  }
};

/// A table whose rows have no useful event time, such as a price list. It can only be joined by a stream. The table is
/// read to its end before the first record is joined, and later changes apply as they arrive. See `ReferenceTable` and
/// `GlobalTable`.
template <class K, class V, bool Global>
class LookupTable {
 public:
  using Key = K;
  using Value = V;

  explicit LookupTable(const detail::Cursor& cursor) : cursor_(cursor) {}

  /// Keeps the rows for which `keep` returns true. Every other row becomes a delete.
  template <class F>
  [[nodiscard]] LookupTable filter(F keep) const {
    return LookupTable(detail::filter_rows<K, V>(cursor_, std::move(keep)));
  }

  template <class F>
  [[nodiscard]] auto map_values(F make) const {
    return LookupTable<K, detail::ResultOf<F, K, V>, Global>(detail::map_rows<K, V>(cursor_, std::move(make)));
  }

  /// For the library's own use.
  [[nodiscard]] const detail::Cursor& cursor() const { return cursor_; }
  static constexpr detail::Lookup lookup = Global ? detail::Lookup::global : detail::Lookup::reference;

 private:
  detail::Cursor cursor_;
};

/// A `LookupTable` of which each task holds only the rows of its own keys. A stream joins it by key.
template <class K, class V>
using ReferenceTable = LookupTable<K, V, false>;

/// A `LookupTable` of which each worker holds all the rows. A stream can join it by any field, without a repartition.
template <class K, class V>
using GlobalTable = LookupTable<K, V, true>;

}  // namespace millrace
