#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <millrace/core/headers.hpp>

namespace millrace {

/// Where the parts of an `Event` are in a record. Each is a dotted path into its JSON, or `header:NAME`. An empty one
/// is not looked for.
struct Envelope {
  /// A record is in this envelope if it has both of these.
  std::string marker;
  std::string type = "type";

  std::string id;
  std::string version;
  std::string time;
  /// Lets a record lack its time. It then has its Kafka timestamp, as it does if `time` is empty.
  bool time_is_optional = false;
  std::string aggregate_id;
  /// Empty for a flat event, whose data is the whole record.
  std::string data;
  std::string source;
  std::string correlation_id;
  std::string causation_id;
  std::string user_id;
};

/// Those that an `Event` is read from by default: its own members, CloudEvents 1.0 in headers and in JSON, and
/// `event_type` with a `payload`.
[[nodiscard]] std::vector<Envelope> usual_envelopes();

namespace detail {

/// The correlation id that a record has in any of the usual envelopes, whatever is wrong with the rest of it.
[[nodiscard]] std::string find_correlation_id(std::string_view value, const Headers& headers);

}  // namespace detail
}  // namespace millrace
