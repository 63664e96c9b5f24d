#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <millrace/codec/reflect/type.hpp>
#include <millrace/core/time.hpp>

/// The value types that operators take and emit.
namespace millrace {

/// A key and a value. Return one from the function of `map` or `flat_map` to give the record a new key too.
template <class K, class V>
struct KeyValue {
  K key;
  V value;
};

/// The result of an aggregate for one key and one window. The window is `[start, end)`. For a session, `start` and
/// `end` are the times of its first and last records, and a sliding window also includes its `end`. `final` is true for
/// the window's last result.
template <class K, class R>
struct WindowResult {
  BOOST_HANA_DEFINE_STRUCT(WindowResult, (K, key), (Time, start), (Time, end), (bool, final), (R, value));
};

/// The place in the input from which a late record came. Unlike `Origin`, it owns its text.
struct LateOrigin {
  BOOST_HANA_DEFINE_STRUCT(LateOrigin, (std::string, topic), (std::int32_t, partition), (std::int64_t, offset));
};

/// A record that arrived too late for its window, join or processor. `watermark` is the watermark that made it late.
template <class V>
struct Late {
  /// Returns a copy of this late record with another value.
  template <class Other>
  [[nodiscard]] Late<Other> with(Other other) const {
    return {origin, time, watermark, std::move(other)};
  }

  BOOST_HANA_DEFINE_STRUCT(Late, (LateOrigin, origin), (Time, time), (Time, watermark), (V, value));
};

}  // namespace millrace
