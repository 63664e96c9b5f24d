#pragma once

#include <type_traits>
#include <vector>

#include <millrace/codec/reflect/described.hpp>
#include <millrace/dsl/callable.hpp>
#include <millrace/dsl/records.hpp>
#include <millrace/engine/graph/operator.hpp>

/// The forms of `filter`, `map` and `rekey` that take a batch and pass a batch on.
namespace millrace::detail {

/// Calls `add(record, batch)` for each record, and sends what it has added to the batch.
template <class Add>
void send_transformed(Records records, const Outlet& outlet, const Add& add) {
  BatchBuilder batch;
  in_two_passes([&] { for_each_record(records, [&](const Record& record) { add(record, batch); }); },
                [&] { outlet.send_batch(batch.take()); });
}

inline void add_with_new_key(const Record& record, const void* key, const void* value, BatchBuilder& batch) {
  if (record.info.has_key) return batch.add({record.info, key, value});
  const auto with_key = [&] {
    RecordInfo info = record.info;
    info.has_key = true;
    return info;
  };
  batch.add(with_key, key, value);
}

/// Whether the results of a function can be kept while it is called for later records. A type without a codec might
/// point into a buffer that the function reuses.
template <class T>
inline constexpr bool can_be_kept = Described<T> && std::is_copy_constructible_v<T>;
template <class K, class V>
inline constexpr bool can_be_kept<KeyValue<K, V>> = can_be_kept<K> && can_be_kept<V>;

/// Holds a result in a vector, which would otherwise pack `bool`s into bits.
template <class T>
struct Kept {
  template <class Make>
  explicit Kept(const Make& make) : object(make()) {}
  T object;
};

/// Returns a function that calls `make` for each record, and then `add(record, result, batch)`. The function is empty
/// if the results cannot be kept.
template <class K, class V, class F, class Add>
Step::BatchFunction with_kept_results([[maybe_unused]] const F& make, [[maybe_unused]] Add add) {
  using Result = ResultOf<F, K, V>;
  if constexpr (can_be_kept<Result>) {
    return [make, add](Records records, const Outlet& outlet) {
      std::vector<Kept<Result>> results;
      results.reserve(records.size());
      send_transformed(records, outlet, [&](const Record& record, BatchBuilder& batch) {
        const auto result = [&]() -> Result { return call_owned<K, V>(make, record); };
        add(record, results.emplace_back(result).object, batch);
      });
    };
  } else {
    return nullptr;
  }
}

template <class K, class V, class F>
Step::BatchFunction batch_filter(const F& keep) {
  return [keep](Records records, const Outlet& outlet) {
    send_transformed(records, outlet, [&](const Record& record, BatchBuilder& batch) {
      if (call<K, V>(keep, record)) batch.add(record);
    });
  };
}

template <class K, class V, class F>
Step::BatchFunction batch_map(const F& make) {
  return with_kept_results<K, V>(make,
                                 []<class Result>(const Record& record, const Result& result, BatchBuilder& batch) {
                                   if constexpr (instance_of<Result, KeyValue>) {
                                     add_with_new_key(record, &result.key, &result.value, batch);
                                   } else {
                                     batch.add({record.info, record.key, &result});
                                   }
                                 });
}

template <class K, class V, class F>
Step::BatchFunction batch_rekey(const F& key_of) {
  return with_kept_results<K, V>(key_of, [](const Record& record, const auto& key, BatchBuilder& batch) {
    add_with_new_key(record, &key, record.value, batch);
  });
}

}  // namespace millrace::detail
