#pragma once

#include <functional>
#include <vector>

#include <millrace/codec/events/opened_event.hpp>
#include <millrace/codec/format.hpp>

namespace millrace::detail {

/// Describes one `Event<T>` to the event format, with `T` erased.
struct EventType {
  const Type& type;
  /// True if the data can be read without looking at the event's type and version.
  bool is_plain = false;
  void (*read)(OpenedEvent& opened, void* into) = nullptr;
  void (*write)(const void* event, std::string& out) = nullptr;
};

/// Returns a format that reads each event from the first envelope that fits, and writes the members of `Event`. If
/// `envelopes` is empty, it uses the usual ones.
[[nodiscard]] SharedFormat event_format(const EventType& type, std::vector<Envelope> envelopes);

/// Returns a function that says whether a record's headers alone make an event of this format, as they do for a
/// CloudEvent without data.
[[nodiscard]] std::function<bool(const Headers&)> envelope_in_headers(const SharedFormat& format);

}  // namespace millrace::detail
