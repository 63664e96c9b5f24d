#pragma once

#include <filesystem>
#include <string>

namespace millrace::detail {

/// The worker's name among the application's: `instance_id` if there is one, or else a random one that is kept in the
/// state directory. That must be locked. Throws `Error`.
[[nodiscard]] std::string worker_identity(const std::string& instance_id, const std::filesystem::path& directory);

}  // namespace millrace::detail
