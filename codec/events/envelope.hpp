#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <millrace/core/headers.hpp>

namespace millrace {

/// Producers wrap their events in different envelopes. This struct describes one such envelope, by saying where each
/// part of an `Event` is in a record. Pass it to `event_codec`.
///
/// Each string is a dotted path into the record's JSON, or `header:NAME` for a Kafka header. An empty string means that
/// the envelope does not have that part.
struct Envelope {
  /// A record is in this envelope if it has both the `marker` and the `type`.
  std::string marker;
  std::string type = "type";

  std::string id;
  std::string version;
  std::string time;
  /// Allows a record to lack its time. The event then gets the Kafka timestamp, as it does when `time` is empty.
  bool time_is_optional = false;
  std::string aggregate_id;
  /// Leave this empty for a flat event, whose data is the whole record.
  std::string data;
  std::string source;
  std::string correlation_id;
  std::string causation_id;
  std::string user_id;
};

/// Returns the envelopes from which an `Event` is read by default: the members of `Event` itself, CloudEvents 1.0 in
/// headers and in JSON, and `event_type` with a `payload`.
[[nodiscard]] std::vector<Envelope> usual_envelopes();

namespace detail {

/// Returns a record's correlation id in any of the usual envelopes, even if the rest of the record is bad. Returns an
/// empty string if it has none.
[[nodiscard]] std::string find_correlation_id(std::string_view value, const Headers& headers);

}  // namespace detail
}  // namespace millrace
