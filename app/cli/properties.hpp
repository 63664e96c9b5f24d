#pragma once

#include <span>
#include <string>
#include <string_view>

#include <millrace/connectors/kafka/client/kafka_settings.hpp>

namespace millrace::detail {

/// Reads `KEY=VALUE` words. Throws `SetupError`, which names `flag` but no value, as it may be a secret.
[[nodiscard]] Properties parse_properties(std::string_view flag, std::span<const std::string> words);

/// Those of `-X`, and those of `--kafka-file` with what their files hold. Throws `SetupError`.
[[nodiscard]] Properties kafka_properties(std::span<const std::string> given, std::span<const std::string> in_files);

}  // namespace millrace::detail
