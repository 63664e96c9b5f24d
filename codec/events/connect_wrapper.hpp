#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/text/text_rules.hpp>

/// Kafka Connect's JSON converter, with `schemas.enable`, writes each key and value as `{"schema":…,"payload":…}`.
namespace millrace::detail {

struct ConnectValue {
  const Json& value;
  const Json* schema = nullptr;
};

/// Returns the payload and the schema of a wrapper, or `whole` itself if it is not a wrapper. Some pipelines drop the
/// schema, so the schema may be null.
[[nodiscard]] ConnectValue open_connect_wrapper(const Json& whole);

/// Returns a wrapper's payload as JSON that `type` can read. Dates, times and decimals are converted according to the
/// schema's logical types. Throws `BadRecord` if they cannot be.
///
/// Returns nothing if the text is not a wrapper with both parts. Also returns nothing if `type` would read the wrapper
/// itself, as do a `Json`, a map, and a struct that declares `schema` or `payload`.
[[nodiscard]] std::optional<std::string> connect_payload_for(const Type& type, std::string_view text,
                                                             const TextRules& rules);

}  // namespace millrace::detail
