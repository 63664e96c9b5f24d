#include <millrace/connectors/files/folders.hpp>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <span>

#include <fmt/format.h>
#include <fnmatch.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

namespace fs = std::filesystem;

bool has_wildcard(const std::string& text) { return text.find_first_of("*?[") != std::string::npos; }

// Spark, Hadoop and millrace itself keep markers, checksums and unfinished files beside the data, and people keep
// notes.
bool is_not_data(const std::string& name) {
  const std::string stem = name.substr(0, name.find('.'));
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos) ||
         name.ends_with(".partial") || name.ends_with(".md") || loosely_equal(stem, "README") ||
         loosely_equal(stem, "LICENSE");
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder)) {
    const std::string name = entry.path().filename();
    if (name == "_delta_log" || name == ".hoodie") {
      throw SetupError(fmt::format(
          "{} is a Delta Lake or Hudi table, whose files also hold replaced and deleted rows; export its present rows",
          folder.native()));
    }
    if (!is_not_data(name)) names.push_back(name);
  }
  return names;
}

// Adds the files at or below `path` whose further names match `pattern`. `**` matches any number of folders.
void add_matches(const fs::path& path, std::span<const std::string> pattern, std::vector<std::string>& files) {
  if (!fs::is_directory(path.empty() ? "." : path)) {
    const bool is_matched = pattern.empty() || (pattern.size() == 1 && pattern.front() == "**");
    if (is_matched && fs::exists(fs::symlink_status(path))) files.push_back(path);
  } else if (pattern.empty() || pattern.front() == "**") {
    if (pattern.size() > 1) add_matches(path, pattern.subspan(1), files);
    for (const std::string& name : names_in(path)) add_matches(path / name, pattern, files);
  } else if (!has_wildcard(pattern.front()) || fs::exists(path / pattern.front())) {
    add_matches(path / pattern.front(), pattern.subspan(1), files);
  } else {
    for (const std::string& name : names_in(path)) {
      if (::fnmatch(pattern.front().c_str(), name.c_str(), 0) == 0) add_matches(path / name, pattern.subspan(1), files);
    }
  }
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

}  // namespace

std::vector<std::string> list_files(const std::string& path) try {
  std::error_code unused;
  const bool is_glob = has_wildcard(path) && !fs::exists(path, unused);
  if (path == "-" || (!is_glob && !fs::is_directory(path, unused))) return {path};
  const fs::path given = path;
  std::vector<std::string> files;
  is_glob ? add_matches({}, std::vector<std::string>(given.begin(), given.end()), files)
          : add_matches(given, {}, files);
  if (files.empty())
    throw SetupError(is_glob ? "no file matches " + path : fmt::format("the folder {} has no files", path));
  // Numbers in names count by their values, so that part-2 comes before part-10.
  std::ranges::sort(files, [](const std::string& one, const std::string& other) {
    return ::strverscmp(one.c_str(), other.c_str()) < 0;
  });
  files.erase(std::ranges::unique(files).begin(), files.end());
  return files;
} catch (const fs::filesystem_error& error) {
  throw SetupError(fmt::format("cannot read {}: {}", error.path1().native(), error.code().message()));
}

std::vector<FolderColumn> folder_columns(const std::string& path) {
  std::vector<FolderColumn> columns;
  for (const fs::path& folder : fs::path(path).lexically_normal().parent_path()) {
    const std::string_view text = folder.native();
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string_view::npos) continue;
    FolderColumn column{percent_decoded(text.substr(0, equals)), percent_decoded(text.substr(equals + 1))};
    if (column.value == "__HIVE_DEFAULT_PARTITION__" || column.value == "NULL") column.value.reset();
    std::erase_if(columns, [&](const FolderColumn& outer) { return outer.name == column.name; });
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace millrace::detail::files
