#include <millrace/connectors/files/folders.hpp>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <set>
#include <span>

#include <fmt/format.h>
#include <fnmatch.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

namespace fs = std::filesystem;

bool has_wildcard(const std::string& text) { return text.find_first_of("*?[") != std::string::npos; }

bool names_value(const fs::path& folder) { return folder.native().find('=', 1) != std::string::npos; }

// Spark, Hadoop and millrace itself keep markers, checksums and unfinished files beside the data. macOS keeps a file's
// attributes there, and people keep notes.
bool is_known_not_to_be_data(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename();
  const std::string extension = entry.path().extension();
  const std::string stem = entry.path().stem();
  const bool is_note = extension == ".md" || ((loosely_equal(stem, "README") || loosely_equal(stem, "LICENSE")) &&
                                              (extension.empty() || extension == ".txt"));
  const bool is_marker = extension == ".crc" || extension == ".partial" || name.starts_with("._") ||
                         (extension.empty() && (name[0] == '_' || name[0] == '.'));
  return !entry.is_directory() && (is_note || is_marker);
}

void refuse_table_format(const fs::path& folder) {
  if (!fs::exists(folder / "_delta_log") && !fs::exists(folder / ".hoodie")) return;
  throw SetupError(fmt::format(
      "{} is a Delta Lake or Hudi table, whose files also hold replaced and deleted rows; export its present rows",
      folder.empty() ? "." : folder.native()));
}

class FolderWalk {
 public:
  // Adds the files at or below `path` whose further names match `pattern`. `**` matches any number of folders.
  void add_matches(const fs::path& path, std::span<const std::string> pattern, bool is_hidden = false) {
    if (!fs::is_directory(path.empty() ? "." : path)) {
      const bool is_matched = pattern.empty() || (pattern.size() == 1 && pattern.front() == "**");
      if (is_matched && fs::exists(fs::symlink_status(path))) (is_hidden ? hidden : files).insert(path);
    } else if (pattern.empty() || pattern.front() == "**") {
      if (pattern.size() > 1) add_matches(path, pattern.subspan(1), is_hidden);
      add_entries(path, "*", pattern, is_hidden);
    } else if (!has_wildcard(pattern.front()) || fs::exists(path / pattern.front())) {
      add_matches(path / pattern.front(), pattern.subspan(1), is_hidden);
    } else {
      add_entries(path, pattern.front(), pattern.subspan(1), is_hidden);
    }
  }

  // Numbers in names count by their values, so that part-2 comes before part-10.
  using ByName = decltype([](const std::string& one, const std::string& other) {
    return ::strverscmp(one.c_str(), other.c_str()) < 0;
  });
  std::set<std::string, ByName> files;
  std::set<std::string, ByName> hidden;

 private:
  // As in Spark, a name that starts with a point or an underscore is hidden, unless the pattern starts so too.
  void add_entries(const fs::path& folder, const std::string& pattern, std::span<const std::string> rest,
                   bool is_hidden) {
    refuse_table_format(folder);
    const std::vector<fs::directory_entry> entries(fs::directory_iterator(folder.empty() ? "." : folder), {});
    for (const fs::directory_entry& entry : entries) {
      const std::string name = entry.path().filename();
      if (::fnmatch(pattern.c_str(), name.c_str(), 0) != 0 || is_known_not_to_be_data(entry)) continue;
      const bool hides = (name[0] == '.' || (name[0] == '_' && !names_value(name))) && name[0] != pattern[0];
      // A folder such as .git or .ipynb_checkpoints is a tool's own.
      if (hides && name[0] == '.' && entry.is_directory()) continue;
      add_matches(folder / name, rest, is_hidden || hides);
    }
  }
};

// Returns the folder above all that give columns. It is the given folder or the fixed part of the glob, unless that is
// itself such a folder.
fs::path top_folder(const fs::path& given, bool is_glob) {
  fs::path top;
  for (const fs::path& part : given) {
    if (is_glob && has_wildcard(part)) break;
    if (!part.empty()) top /= part;
  }
  while (names_value(top.filename())) top = top.parent_path();
  return top;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (; !text.empty(); text.remove_prefix(1)) {
    unsigned char byte = 0;
    const bool is_escape =
        text.size() > 2 && text[0] == '%' && std::from_chars(&text[1], &text[2] + 1, byte, 16).ptr == &text[2] + 1;
    decoded += is_escape ? static_cast<char>(byte) : text[0];
    if (is_escape) text.remove_prefix(2);
  }
  return decoded;
}

std::vector<FolderColumn> columns_of(const fs::path& folders) {
  std::vector<FolderColumn> columns;
  for (const fs::path& folder : folders) {
    if (!names_value(folder)) continue;
    const std::string_view text = folder.native();
    const std::size_t equals = text.find('=', 1);
    FolderColumn column{percent_decoded(text.substr(0, equals)), percent_decoded(text.substr(equals + 1))};
    if (column.value == "__HIVE_DEFAULT_PARTITION__" || column.value == "NULL") column.value.reset();
    std::erase_if(columns, [&](const FolderColumn& outer) { return outer.name == column.name; });
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace

Listing list_files(const std::string& path) try {
  std::error_code unused;
  const bool is_glob = has_wildcard(path) && !fs::exists(path, unused);
  if (path == "-" || (!is_glob && !fs::is_directory(path, unused))) return {.files = {{path}}};
  const fs::path given = path;
  const fs::path top = top_folder(given, is_glob);
  refuse_table_format(top);
  FolderWalk walk;
  walk.add_matches(is_glob ? fs::path() : given,
                   is_glob ? std::vector<std::string>(given.begin(), given.end()) : std::vector<std::string>());
  if (walk.files.empty()) {
    throw SetupError((is_glob ? "no file matches " + path : fmt::format("the folder {} has no files", path)) +
                     (walk.hidden.empty() ? "" : ", apart from hidden ones such as " + *walk.hidden.begin()));
  }
  Listing listing{.hidden = {walk.hidden.begin(), walk.hidden.end()}};
  for (const std::string& file : walk.files)
    listing.files.push_back({file, columns_of(fs::path(file).lexically_proximate(top).parent_path())});
  return listing;
} catch (const fs::filesystem_error& error) {
  throw SetupError(fmt::format("cannot read {}: {}", error.path1().native(), error.code().message()));
}

}  // namespace millrace::detail::files
