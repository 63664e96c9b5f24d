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

/// The parts of a wrapper, or `whole` itself if it is none. Some pipelines drop the schema, so that may be missing.
[[nodiscard]] ConnectValue open_connect_wrapper(const Json& whole);

/// A wrapper's payload as `type` reads it, with dates, times and decimals by the schema's logical types. Nothing if the
/// text is not a wrapper with both parts, or if `type` would read the wrapper itself: a `Json`, a map, or a struct that
/// declares `schema` or `payload`. Throws `BadRecord`.
[[nodiscard]] std::optional<std::string> connect_payload_for(const Type& type, std::string_view text,
                                                             const TextRules& rules);

}  // namespace millrace::detail
