#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace millrace::detail::files {

enum class FileFormat {
  json_lines,
  /// For a name that ends in `.json`. The file is read as JSON Lines, but such a name makes it likely to be a single
  /// document.
  json,
  csv,
  tsv,
  /// CSV whose columns are those that the source wants, in order.
  headerless_csv,
  records,
  table,
  avro,
};

/// The parsed value of one `--input` or `--output` flag.
struct FileSpec {
  enum class Use { input, output };

  /// Reads `TOPIC=[FORMAT:]FILE`. Throws `SetupError`.
  static FileSpec parse(std::string_view text, Use use);

  /// Makes the spec of a file of lines that belongs to no topic, such as a report.
  static FileSpec plain(std::string_view path, Use use);

  /// The file's name and its purpose, for messages.
  [[nodiscard]] std::string described(Use use) const;

  std::string topic;
  FileFormat format = FileFormat::json_lines;
  std::string path;
  /// The name that messages use: the path, `standard input` or `standard output`.
  std::string name;
  /// The descriptor that `-`, `/dev/stdout`, `/dev/fd/63` and similar paths stand for. It is used as it is, because
  /// opening the path again would lose the position and the append mode.
  std::optional<int> inherited;
};

}  // namespace millrace::detail::files
