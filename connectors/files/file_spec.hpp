#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace millrace::detail::files {

enum class FileFormat {
  json_lines,
  /// A name that ends in `.json`: JSON Lines, though the name makes a single document likely.
  json,
  csv,
  tsv,
  records,
  table,
  avro,
};

/// One `--input` or `--output`.
struct FileSpec {
  enum class Use { input, output };

  /// Reads `TOPIC=[FORMAT:]FILE`. Throws `SetupError`.
  static FileSpec parse(std::string_view text, Use use);

  /// A file of lines that is no topic's.
  static FileSpec plain(std::string_view path, Use use);

  /// For messages: its name, and what it is for.
  [[nodiscard]] std::string described(Use use) const;

  std::string topic;
  FileFormat format = FileFormat::json_lines;
  std::string path;
  /// For messages: the path, `standard input` or `standard output`.
  std::string name;
  /// Set for `-`, `/dev/stdout`, `/dev/fd/63` and their like. These are used as they are: opening one again would lose
  /// its position and whether it appends.
  std::optional<int> inherited;
};

}  // namespace millrace::detail::files
