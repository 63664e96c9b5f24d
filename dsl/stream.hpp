#pragma once

#include <memory>
#include <ranges>
#include <string>

#include <millrace/codec/codec.hpp>
#include <millrace/codec/wire.hpp>
#include <millrace/dsl/callable.hpp>
#include <millrace/dsl/records.hpp>
#include <millrace/dsl/source.hpp>
#include <millrace/engine/sink.hpp>

namespace millrace {

template <class K, class V>
class Grouped;

/// How `Stream::to` writes a topic.
template <class V, class K = std::string>
struct SinkOptions {
  Codec<V> codec = default_codec<V>();
  Codec<K> key_codec = default_codec<K>();
};

namespace detail {

/// A place in a topology to which operators can be added.
struct Cursor {
  std::shared_ptr<Graph> graph;
  Edge edge;
  /// Whether all records with the same key reach the same task.
  bool partitioned = false;

  [[nodiscard]] Cursor then(std::string label, Step::Function function, bool rekeys = false) const {
    return {graph, graph->add_step(std::move(label), edge, std::move(function), rekeys), partitioned && !rekeys};
  }
};

/// What a stream with keys `K` becomes when a function makes a `T` of each record.
template <class K, class T>
struct Mapped {
  using Key = K;
  using Value = T;
  static constexpr bool rekeys = false;
  static void send(const Outlet& outlet, const RecordInfo& info, const void* key, const T& made) {
    outlet.send({info, key, &made});
  }
};

template <class K, class NewKey, class NewValue>
struct Mapped<K, KeyValue<NewKey, NewValue>> {
  using Key = NewKey;
  using Value = NewValue;
  static constexpr bool rekeys = true;
  static void send(const Outlet& outlet, RecordInfo info, const void* /*key*/, const KeyValue<Key, Value>& made) {
    info.has_key = true;
    outlet.send({info, &made.key, &made.value});
  }
};

}  // namespace detail

/// Records with keys `K` and values `V`. It is a handle: copy it freely, and use it twice to feed two operators.
///
/// Each function that an operator is given takes `(value)`, `(key, value)` or `(key, value, const RecordInfo&)`, or is
/// a pointer to a member of the value. It may see a record again after a crash, so it should only compute. If it
/// throws, the run stops with the record's origin and nothing of the record is committed.
template <class K, class V>
class Stream {
 public:
  explicit Stream(detail::Cursor cursor) : cursor_(std::move(cursor)) {}

  /// Keeps the records for which `keep` is true.
  template <class F>
  [[nodiscard]] Stream filter(F keep) const {
    static_assert(std::is_constructible_v<bool, detail::ResultOf<F, K, V>>, "filter's function must return a bool");
    return Stream(cursor_.then("filter", [keep](const detail::Record& record, const detail::Outlet& outlet) {
      if (detail::call<K, V>(keep, record)) outlet.send(record);
    }));
  }

  /// Replaces each value with what `make` returns, or key and value both if that is a `KeyValue`.
  template <class F>
  [[nodiscard]] auto map(F make) const {
    static_assert(!std::is_void_v<detail::ResultOf<F, K, V>>, "map's function must return the new value");
    using Mapped = detail::Mapped<K, detail::ResultOf<F, K, V>>;
    const auto step = [make](const detail::Record& record, const detail::Outlet& outlet) {
      Mapped::send(outlet, record.info, record.key, detail::call_owned<K, V>(make, record));
    };
    return Stream<typename Mapped::Key, typename Mapped::Value>(cursor_.then("map", step, Mapped::rekeys));
  }

  /// Makes a record of each value or `KeyValue` in the range that `make` returns.
  template <class F>
  [[nodiscard]] auto flat_map(F make) const {
    using Range = detail::ResultOf<F, K, V>;
    static_assert(std::ranges::input_range<Range>, "flat_map's function must return a range, such as a std::vector");
    using Element = detail::Owned<std::ranges::range_value_t<Range>>;
    using Mapped = detail::Mapped<K, Element>;
    const auto step = [make](const detail::Record& record, const detail::Outlet& outlet) {
      RecordInfo info = record.info;
      std::string branch(info.origin.branch);
      std::int64_t index = 0;
      for (auto&& made : detail::call<K, V>(make, record)) {
        branch.resize(record.info.origin.branch.size());
        detail::wire::append_sortable(index++, branch);
        info.origin.branch = branch;
        if constexpr (std::is_convertible_v<decltype(made), const Element&>) {
          Mapped::send(outlet, info, record.key, made);
        } else {
          Mapped::send(outlet, info, record.key, Element(made));
        }
      }
    };
    return Stream<typename Mapped::Key, typename Mapped::Value>(cursor_.then("flat_map", step, Mapped::rekeys));
  }

  /// Groups by the key that `key_of` returns. Each aggregate of the group gets a repartition topic.
  template <class F>
  [[nodiscard]] auto group_by(F key_of) const {
    using Key = detail::ResultOf<F, K, V>;
    static_assert(!std::is_void_v<Key>, "group_by's function must return the key");
    const auto step = [key_of](const detail::Record& record, const detail::Outlet& outlet) {
      const Key& key = detail::call_owned<K, V>(key_of, record);
      RecordInfo info = record.info;
      info.has_key = true;
      outlet.send({info, &key, record.value});
    };
    return Grouped<Key, V>(cursor_.then("group_by", step, true));
  }

  /// Groups by the present key, with no repartition unless the key has been changed. Where it is the source's own, a
  /// record without one is a bad record.
  [[nodiscard]] Grouped<K, V> group_by_key() const { return Grouped<K, V>(cursor_); }

  template <class W>
  Grouped<K, V> window(const W& /*window*/) const = delete;  // Call group_by or group_by_key first.

  /// Writes each record to a topic, with its headers. An empty optional is a null key or value.
  void to(const std::string& topic, const SinkOptions<V, K>& options = {}) const {
    detail::add_sink(*cursor_.graph, {cursor_.edge}, topic,
                     [options](const detail::Record& record, int, detail::Encoded& out) {
                       out.null_key = !record.info.has_key || is_null(record.key_as<K>());
                       out.tombstone = is_null(record.value_as<V>());
                       if (!out.null_key) options.key_codec.write(record.key_as<K>(), out.key_form, out.key);
                       if (!out.tombstone) options.codec.write(record.value_as<V>(), out.value_form, out.value);
                     });
  }

 private:
  template <class T>
  static bool is_null(const T& value) {
    if constexpr (detail::Optional<T>) return !value.has_value();
    return false;
  }

  detail::Cursor cursor_;
};

}  // namespace millrace
