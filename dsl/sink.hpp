#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include <millrace/dsl/narrowing.hpp>
#include <millrace/dsl/source.hpp>
#include <millrace/engine/operators/sinks/sink.hpp>

namespace millrace {
namespace detail {

/// Holds a partitioner: a function from a key and the number of partitions to one partition. It refuses at compile time
/// a function that would narrow the key.
template <class K>
struct PartitionOfKey : std::function<std::int32_t(const K& key, std::int32_t partitions)> {
  PartitionOfKey() = default;
  PartitionOfKey(std::nullptr_t) {}
  template <class F>
    requires(!std::is_same_v<F, PartitionOfKey> && std::is_invocable_r_v<std::int32_t, F&, const K&, std::int32_t>)
  PartitionOfKey(F choose) : std::function<std::int32_t(const K&, std::int32_t)>(std::move(choose)) {
    refuse_narrowed_parameter<NarrowedBy<CallWith<F, TypeList<>, TypeList<std::int32_t>>, K>, F, K>();
  }
};

}  // namespace detail

/// The options of `Stream::to` and `Table::to`.
template <class V, class K = std::string>
struct SinkOptions {
  Codec<V> codec = default_codec<V>();
  Codec<K> key_codec = default_codec<K>();
  /// A function `(key, partitions)` that returns the key's partition, from 0 to `partitions - 1`. By default a key goes
  /// where Kafka's Java producer would put it.
  detail::PartitionOfKey<K> partitioner;
};

namespace detail {

template <class T>
bool is_null(const T& value) {
  if constexpr (Optional<T>) return !value.has_value();
  return false;
}

template <class V, class K>
SinkDescription describe_sink(const std::string& topic, bool is_table, const SinkOptions<V, K>& options) {
  return {topic, is_table, {options.key_codec.format(), options.codec.format()}, is_table};
}

template <class V, class K>
Encoder encoder_for(const SinkOptions<V, K>& options) {
  return [options](const Record& record, int, Encoded& out) {
    const K& key = record.key_as<K>();
    out.is_event = instance_of<V, Event>;
    out.null_key = !record.info.has_key || is_null(key);
    out.tombstone = record.value == nullptr || is_null(record.value_as<V>());
    if (!out.null_key) options.key_codec.write(key, out.key_form, out.key);
    if (!out.tombstone) options.codec.write(record.value_as<V>(), out.value_form, out.value);
    if (options.partitioner && out.partitions > 1) out.partition = options.partitioner(key, out.partitions);
  };
}

}  // namespace detail
}  // namespace millrace
