#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <millrace/codec/reflect/type.hpp>
#include <millrace/core/time.hpp>

/// The values that operators make.
namespace millrace {

/// Returned from `map` or `flat_map`, it gives the record a new key too.
template <class K, class V>
struct KeyValue {
  K key;
  V value;
};

/// One key's result in one window: `[start, end)`, or for a session the times of its first and last records.
template <class K, class R>
struct WindowResult {
  BOOST_HANA_DEFINE_STRUCT(WindowResult, (K, key), (Time, start), (Time, end), (bool, final), (R, value));
};

/// An `Origin` that owns its text.
struct LateOrigin {
  BOOST_HANA_DEFINE_STRUCT(LateOrigin, (std::string, topic), (std::int32_t, partition), (std::int64_t, offset));
};

/// A record that no window took, with the watermark that it was judged against.
template <class V>
struct Late {
  /// The same late record with another value.
  template <class Other>
  [[nodiscard]] Late<Other> with(Other other) const {
    return {origin, time, watermark, std::move(other)};
  }

  BOOST_HANA_DEFINE_STRUCT(Late, (LateOrigin, origin), (Time, time), (Time, watermark), (V, value));
};

}  // namespace millrace
