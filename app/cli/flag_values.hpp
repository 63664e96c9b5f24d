#pragma once

#include <span>
#include <string>
#include <string_view>

#include <millrace/app/cli/settings.hpp>

// The values of flags that have a syntax of their own. Each throws `SetupError`.
namespace millrace::detail {

/// RFC 3339, a date, or an age such as `14d`. A date, or a time without an offset, is local to `zone`, which is UTC if
/// empty.
[[nodiscard]] Time parse_moment(std::string_view text, Time now, std::string_view zone = {});

/// `earliest`, `latest`, `group:NAME` or a moment.
[[nodiscard]] StartFrom parse_start(std::string_view text, Time now, std::string_view zone = {});

[[nodiscard]] EffectsFrom parse_effects_from(std::string_view text);

[[nodiscard]] Compatibility parse_compatibility(std::string_view text);

/// `TOPIC:PARTITION:OFFSET[:ITEM]`.
[[nodiscard]] RecordPlace parse_record_place(const std::string& text);

/// All of a file but its last line break.
[[nodiscard]] std::string read_secret(const std::string& path);

/// Reads `KEY=VALUE` words. Throws `SetupError`, which names `flag` but no value, as it may be a secret.
[[nodiscard]] Properties parse_properties(std::string_view flag, std::span<const std::string> words);

/// Those of `-X`, and those of `--kafka-file` with what their files hold. Throws `SetupError`.
[[nodiscard]] Properties kafka_properties(std::span<const std::string> given, std::span<const std::string> in_files);

}  // namespace millrace::detail
