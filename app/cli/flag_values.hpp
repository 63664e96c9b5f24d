#pragma once

#include <span>
#include <string>
#include <string_view>

#include <millrace/app/cli/settings.hpp>

// Parsers for the flags whose values have a syntax of their own. They all throw `SetupError`.
namespace millrace::detail {

/// Parses an RFC 3339 time, a date, or an age such as `14d`. A date, or a time without an offset, is local to `zone`.
/// An empty `zone` means UTC.
[[nodiscard]] Time parse_moment(std::string_view text, Time now, std::string_view zone = {});

/// Parses `earliest`, `latest`, `group:NAME`, or anything that `parse_moment` accepts.
[[nodiscard]] StartFrom parse_start(std::string_view text, Time now, std::string_view zone = {});

[[nodiscard]] EffectsFrom parse_effects_from(std::string_view text);

[[nodiscard]] Compatibility parse_compatibility(std::string_view text);

/// Parses `TOPIC:PARTITION:OFFSET[:ITEM]`.
[[nodiscard]] RecordPlace parse_record_place(const std::string& text);

/// Returns the contents of a file, without trailing line breaks. An empty file is an error.
[[nodiscard]] std::string read_secret(const std::string& path);

/// Parses words of the form `KEY=VALUE`. An error names `flag` but never the word, which may hold a secret.
[[nodiscard]] Properties parse_properties(std::string_view flag, std::span<const std::string> words);

/// Returns librdkafka's settings from the words of `-X` and of `--kafka-file`. Reads the files that the latter name.
[[nodiscard]] Properties kafka_properties(std::span<const std::string> given, std::span<const std::string> in_files);

}  // namespace millrace::detail
