#pragma once

#include <string>
#include <string_view>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/engine/shuffle/frame.hpp>

/// A pane holds the records of one key that belong to exactly the same run of windows. The pane's key is the start of
/// the run's last window, then the start of its first window, both sortable, and then the record's key. So panes sort
/// by the time at which they can be erased.
namespace millrace::detail::pane_key {

inline constexpr std::size_t head_size = 2 * wire::sortable_size;

/// Writes the span at the start of `key`, which must be at least `head_size` long.
inline void set_span(std::string& key, Span span) {
  wire::put_sortable(span.last, key.data());
  wire::put_sortable(span.first, key.data() + wire::sortable_size);
}

/// Replaces the contents of `key` with the span, so that a record's key can be appended.
inline void assign(std::string& key, Span span) {
  key.size() < head_size ? key.resize(head_size) : void(key.erase(head_size));
  set_span(key, span);
}

[[nodiscard]] inline std::string make(Span span, std::string_view record_key = {}) {
  std::string key(head_size, '\0');
  set_span(key, span);
  return key.append(record_key);
}

[[nodiscard]] inline Span span(std::string_view key) {
  return {.first = wire::get_sortable(key, wire::sortable_size), .last = wire::get_sortable(key)};
}

[[nodiscard]] inline std::string_view record_key(std::string_view key) { return key.substr(head_size); }

}  // namespace millrace::detail::pane_key
