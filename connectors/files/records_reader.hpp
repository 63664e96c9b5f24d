#pragma once

#include <memory>
#include <string>

#include <millrace/connectors/files/json_lines_reader.hpp>

namespace millrace::detail::files {

/// The limit on the partitions of a `records:` file.
inline constexpr std::int32_t max_file_partitions = 1024;

/// A plain JSON Lines file cannot hold keys, timestamps or headers, so `records:` lines carry them beside the value.
/// This class reads the lines of one topic. The format is described in json_output.cpp.
class RecordsReader final : public JsonLinesReader {
 public:
  RecordsReader(InputFile file, std::string topic, const TextRules* rules);
  ~RecordsReader() override;

  /// The partition that the latest record's line names, if it names one.
  [[nodiscard]] std::optional<std::int32_t> named_partition() const { return partition_; }

  /// From now on, a line that names a partition other than 0 is a bad record.
  void expect_one_partition() { one_partition_ = true; }

  /// The first other topic whose lines were skipped, if there was one.
  [[nodiscard]] const std::optional<std::string>& other_topic() const { return other_topic_; }

 private:
  class Parser;

  void take(std::string_view line) override;

  std::string topic_;
  std::unique_ptr<Parser> parser_;
  std::optional<std::int32_t> partition_;
  std::optional<std::string> other_topic_;
  bool one_partition_ = false;
};

}  // namespace millrace::detail::files
