#pragma once

#include <optional>
#include <string>
#include <vector>

namespace millrace::detail::files {

/// A column that a folder such as `year=2026` gives to all rows of the files below it, as in Hive.
struct FolderColumn {
  std::string name;
  std::optional<std::string> value;
};

struct ListedFile {
  std::string path;
  /// Empty for a file that is named by itself. Of two folders with the same name, the inner one counts.
  std::vector<FolderColumn> columns;
};

struct Listing {
  /// In the order of their names.
  std::vector<ListedFile> files;
  /// The files that would be among them, but for a name in their path that starts with a point or an underscore.
  std::vector<std::string> hidden;
};

/// Returns the files that a path stands for: those in and below a folder, those that match a glob, or else the path
/// itself. Throws `SetupError` if a folder or a glob has none, or cannot be read.
[[nodiscard]] Listing list_files(const std::string& path);

}  // namespace millrace::detail::files
