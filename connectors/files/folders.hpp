#pragma once

#include <optional>
#include <string>
#include <vector>

namespace millrace::detail::files {

/// Returns the files that a path stands for, in the order of their names: those in and below a folder, those that match
/// a glob, or else the path itself. Throws `SetupError` if a folder or a glob has none, or cannot be read.
[[nodiscard]] std::vector<std::string> list_files(const std::string& path);

/// A column that a folder such as `year=2026` gives to all rows of the files below it, as in Hive.
struct FolderColumn {
  std::string name;
  std::optional<std::string> value;
};

/// Returns a column for each such folder in a file's path. Of two with the same name, the inner one counts.
[[nodiscard]] std::vector<FolderColumn> folder_columns(const std::string& path);

}  // namespace millrace::detail::files
