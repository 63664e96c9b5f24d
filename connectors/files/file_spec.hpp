#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/connectors/files/bytes/filters.hpp>
#include <millrace/connectors/files/folders.hpp>

namespace millrace::detail::files {

enum class FileFormat {
  json_lines,
  /// A JSON array of records, indented objects, or JSON Lines.
  json,
  csv,
  tsv,
  /// CSV whose columns are those that the source wants, in order.
  headerless_csv,
  records,
  table,
  avro,
  parquet,
};

/// A file that is named by the value of one `--input` or `--output` flag.
struct FileSpec {
  enum class Use { input, output };

  /// These read `TOPIC=[FORMAT:]FILE`, and throw `SetupError`. An input may also be a folder or a glob, which stands
  /// for its files in the order of their names.
  static std::vector<FileSpec> parse_input(std::string_view text);
  static FileSpec parse_output(std::string_view text);
  /// Does the same for a `[FORMAT:]FILE` that does not come from a flag.
  static std::vector<FileSpec> parse_input(std::string_view topic, std::string_view path);

  /// Makes the spec of a file of lines that belongs to no topic, such as a report.
  static FileSpec plain(std::string_view path, Use use);

  /// The file's name and its purpose, for messages.
  [[nodiscard]] std::string described(Use use) const;

  [[nodiscard]] bool is_text() const { return format != FileFormat::avro && format != FileFormat::parquet; }

  std::string topic;
  FileFormat format = FileFormat::json_lines;
  std::string path;
  /// The name that messages use: the path, `standard input` or `standard output`.
  std::string name;
  /// The descriptor that `-`, `/dev/stdout`, `/dev/fd/63` and similar paths stand for. It is used as it is, because
  /// opening the path again would lose the position and the append mode.
  std::optional<int> inherited;
  Compression compression = Compression::none;
  /// The encoding of an input, if it is not UTF-8.
  std::string encoding;
  std::vector<FolderColumn> folder_columns;
};

/// Whether the values of `--input` give some topic more than one file. Throws `SetupError`.
[[nodiscard]] bool has_topic_of_several_files(std::span<const std::string> inputs);

}  // namespace millrace::detail::files
