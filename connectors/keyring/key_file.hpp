#pragma once

#include <memory>
#include <string>

#include <millrace/connectors/keyring/key_log.hpp>

namespace millrace::detail::keyring {

/// Returns the log in a file, for replays that have no broker. An empty file has no keys yet. Throws `SetupError` if
/// the file does not exist.
[[nodiscard]] std::unique_ptr<KeyLog> open_key_file(const std::string& path);

}  // namespace millrace::detail::keyring
