#pragma once

#include <optional>
#include <string>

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

/// Rows with keys `K` and values `V`, as a stream of their changes. It is a handle, and stores nothing by itself: each
/// operator that needs its rows keeps them. Functions take the same forms as a `Stream`'s, and never see a delete.
template <class K, class V>
class Table {
 public:
  using Key = K;
  using Value = V;

  explicit Table(const detail::Cursor& cursor) : cursor_(cursor) {}

  /// The rows for which `keep` is true. Any other is a delete.
  template <class F>
  [[nodiscard]] Table filter(F keep) const {
    return Table(detail::filter_rows<K, V>(cursor_, std::move(keep)));
  }

  template <class F>
  [[nodiscard]] auto map_values(F make) const {
    return Table<K, detail::ResultOf<F, K, V>>(detail::map_rows<K, V>(cursor_, std::move(make)));
  }

  /// Keeps the rows in a store, where they can be read and can expire.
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

  /// Passes on a key's first change at once, and then at most one, its latest, in each `interval` of the wall clock.
  [[nodiscard]] Table limit_rate(const std::string& name, Duration interval) const {
    return Table(
        cursor_.keyed_at(detail::add_rate_limit(*cursor_.graph, cursor_.by_key<K, V>(name), name,
                                                detail::object_type<K>(), detail::object_type<V>(), interval)));
  }

  /// Groups the rows by what `group_of` returns.
  template <class F>
  [[nodiscard]] auto group_by(F group_of) const {
    using Group = detail::ResultOf<F, K, V>;
    static_assert(!std::is_void_v<Group>, "this function must return the key");
    return GroupedTable<Group, K, V>(
        cursor_, [group_of](const detail::Record& row) { return Group(detail::call<K, V>(group_of, row)); });
  }

  /// Joins rows with equal keys, as SQL would, into what `combine(left, right)` makes of them. A side that may be
  /// missing is a `std::optional`. `combine` may take the key first.
  template <class RightKey, class R, class F>
  [[nodiscard]] auto join(const std::string& name, const Table<RightKey, R>& right, F combine) const {
    return by_key<detail::JoinKind::inner>(name, right, combine);
  }
  template <class RightKey, class R, class F>
  [[nodiscard]] auto left_join(const std::string& name, const Table<RightKey, R>& right, F combine) const {
    return by_key<detail::JoinKind::left>(name, right, combine);
  }
  template <class RightKey, class R, class F>
  [[nodiscard]] auto outer_join(const std::string& name, const Table<RightKey, R>& right, F combine) const {
    return by_key<detail::JoinKind::outer>(name, right, combine);
  }

  /// Joins each row with the right one whose key `key_of` returns. An empty optional refers to none. The result has
  /// this table's keys.
  template <class RightKey, class R, class KeyOf, class F>
  [[nodiscard]] auto join(const std::string& name, const Table<RightKey, R>& right, KeyOf key_of, F combine) const {
    return by_foreign_key<detail::JoinKind::inner>(name, right, key_of, combine);
  }
  template <class RightKey, class R, class KeyOf, class F>
  [[nodiscard]] auto left_join(const std::string& name, const Table<RightKey, R>& right, KeyOf key_of,
                               F combine) const {
    return by_foreign_key<detail::JoinKind::left>(name, right, key_of, combine);
  }

  /// Its changes. A delete is an empty value.
  [[nodiscard]] Stream<K, std::optional<V>> to_stream() const {
    return Stream<K, std::optional<V>>(
        cursor_.then_passing("to_stream", [](const detail::Record& row, const detail::Outlet& outlet) {
          const std::optional<V> value = detail::side_of<V, true>(row.value);
          outlet.send({row.info, row.key, &value});
        }));
  }

  /// Writes its changes to a topic. A delete is a tombstone.
  void to(const std::string& topic, const SinkOptions<V, K>& options = {}) const {
    detail::add_sink(*cursor_.graph, {cursor_.edge}, detail::describe_sink(topic, true, options),
                     detail::encoder_for(options));
  }

  /// Keeps its committed rows in `model`: a `postgres_table`, `redis_keys`, or a `shared_ptr` to a `ReadModel<K, V>`.
  /// Those still to be written wait in the store `name`.
  template <class Model>
  void into(const std::string& name, const Model& model) const {
    detail::add_read_model(
        *cursor_.graph, {cursor_.by_key<K, V>(name)},
        {name, detail::object_type<K>(), detail::object_type<V>(), detail::destination_of<K, V>(model)});
  }

  /// For the library.
  [[nodiscard]] const detail::Cursor& cursor() const { return cursor_; }
  static constexpr detail::Lookup lookup = detail::Lookup::as_of;

 private:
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

/// A table whose rows are in a store.
template <class K, class V>
class StoredTable : public Table<K, V> {
 public:
  using Table<K, V>::Table;

  /// Deletes each row that has not changed for this long in event time. An aggregate then starts afresh.
  StoredTable ttl(Duration time_to_live) const {
    detail::expire_rows(*this->cursor().graph, this->cursor().edge, time_to_live);
    return *this;
  }

  /// Keeps what each row was at any time up to `retention` before the watermark, for queries. The versions go into a
  /// store of their own, NAME-versions.
  StoredTable retain(Duration retention) const {
    detail::retain_versions(*this->cursor().graph, this->cursor().edge, std::make_shared<detail::ObjectTypeOf<V>>(),
                            retention);
    return *this;
  }
};

/// Rows without a useful event time, for streams to join: they are read to their end first, and later ones apply as
/// they come.
template <class K, class V, bool Global>
class LookupTable {
 public:
  using Key = K;
  using Value = V;

  explicit LookupTable(const detail::Cursor& cursor) : cursor_(cursor) {}

  template <class F>
  [[nodiscard]] LookupTable filter(F keep) const {
    return LookupTable(detail::filter_rows<K, V>(cursor_, std::move(keep)));
  }

  template <class F>
  [[nodiscard]] auto map_values(F make) const {
    return LookupTable<K, detail::ResultOf<F, K, V>, Global>(detail::map_rows<K, V>(cursor_, std::move(make)));
  }

  /// For the library.
  [[nodiscard]] const detail::Cursor& cursor() const { return cursor_; }
  static constexpr detail::Lookup lookup = Global ? detail::Lookup::global : detail::Lookup::reference;

 private:
  detail::Cursor cursor_;
};

/// Each task holds the rows of its own keys.
template <class K, class V>
using ReferenceTable = LookupTable<K, V, false>;

/// Each task holds all the rows, so a stream can join them by anything, with no repartition.
template <class K, class V>
using GlobalTable = LookupTable<K, V, true>;

}  // namespace millrace
