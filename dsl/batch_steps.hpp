#pragma once

#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <millrace/codec/reflect/self_contained.hpp>
#include <millrace/dsl/callable.hpp>
#include <millrace/dsl/records.hpp>
#include <millrace/engine/graph/operator.hpp>

/// The functions of `filter`, `map` and `rekey`, which take a batch and pass a batch on.
namespace millrace::detail {

inline void add_with_new_key(const Record& record, const void* key, const void* value, BatchBuilder& batch) {
  if (record.info.has_key) return batch.add({record.info, key, value});
  const auto with_key = [&] {
    RecordInfo info = record.info;
    info.has_key = true;
    return info;
  };
  batch.add(with_key, key, value);
}

template <class T>
inline constexpr bool is_self_contained = SelfContained<T>;
template <class K, class V>
inline constexpr bool is_self_contained<KeyValue<K, V>> = SelfContained<K> && SelfContained<V>;

/// Whether results that a function returns as `Returned` can be kept safely, and without an expensive copy.
template <class Returned, class T = std::remove_cvref_t<Returned>>
concept Keepable =
    is_self_contained<T> && std::is_move_constructible_v<T> &&
    (!std::is_reference_v<Returned> || std::is_trivially_copyable_v<T> || std::is_same_v<T, std::string>);

template <class T>
std::size_t heap_bytes_of(const T& result) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    return 0;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return result.capacity();
  } else if constexpr (instance_of<T, KeyValue>) {
    return heap_bytes_of(result.key) + heap_bytes_of(result.value);
  } else {
    return heap_bytes(type_of<T>(), &result);
  }
}

/// The results of a function for the records of one batch.
template <class T>
class BatchResults {
 public:
  explicit BatchResults(std::size_t size) { results_.reserve(size); }

  template <class Make>
  const T& add(const Make& make) {
    const T& result = results_.emplace_back(make).object;
    heap_bytes_ += heap_bytes_of(result);
    return result;
  }

  /// Whether the results take so much memory that they should be sent before more are made.
  [[nodiscard]] bool are_large() const { return heap_bytes_ > most_heap_bytes; }

  void clear() {
    results_.clear();
    heap_bytes_ = 0;
  }

 private:
  static constexpr std::size_t most_heap_bytes = 256 << 10;

  /// Lets a result be made in place, and keeps the vector from packing `bool`s into bits.
  struct Result {
    template <class Make>
    explicit Result(const Make& make) : object(make()) {}
    T object;
  };

  std::vector<Result> results_;
  std::size_t heap_bytes_ = 0;
};

/// Returns a step's function, which calls `make` for each record, and then `add(record, result, batch)`.
template <class K, class V, class F, class Add>
BatchStep::Function step_with_results(F make, Add add) {
  return [make = std::move(make), add](Records records, const Outlet& outlet) {
    using Result = ResultOf<F, K, V>;
    using Returned = decltype(call_owned<K, V>(make, records.front()));
    const auto send_alone = [&](const Record& record) {
      const Result& result = call_owned<K, V>(make, record);
      BatchBuilder batch;
      add(record, result, batch);
      outlet.send(batch.take().front());
    };
    if (records.size() == 1) return send_alone(records.front());

    if constexpr (std::is_member_object_pointer_v<F> && std::is_reference_v<Returned>) {
      // The member lives as long as its record.
      send_transformed(records, outlet, [&](const Record& record, BatchBuilder& batch) {
        add(record, call_owned<K, V>(make, record), batch);
      });
    } else if constexpr (Keepable<Returned>) {
      BatchResults<Result> results(records.size());
      send_transformed(records, outlet, [&](const Record& record, BatchBuilder& batch) {
        add(record, results.add([&]() -> Result { return call_owned<K, V>(make, record); }), batch);
        if (!results.are_large()) return;
        outlet.send_batch(batch.take());
        results.clear();
      });
    } else {
      for_each_record(records, send_alone);
    }
  };
}

template <class K, class V, class F>
BatchStep::Function filter_step(F keep) {
  return selecting(
      [keep = std::move(keep)](const Record& record) { return static_cast<bool>(call<K, V>(keep, record)); });
}

template <class K, class V, class F>
BatchStep::Function map_step(F make) {
  return step_with_results<K, V>(std::move(make),
                                 []<class Result>(const Record& record, const Result& result, BatchBuilder& batch) {
                                   if constexpr (instance_of<Result, KeyValue>) {
                                     add_with_new_key(record, &result.key, &result.value, batch);
                                   } else {
                                     batch.add({record.info, record.key, &result});
                                   }
                                 });
}

template <class K, class V, class F>
BatchStep::Function rekey_step(F key_of) {
  return step_with_results<K, V>(std::move(key_of), [](const Record& record, const auto& key, BatchBuilder& batch) {
    add_with_new_key(record, &key, record.value, batch);
  });
}

}  // namespace millrace::detail
