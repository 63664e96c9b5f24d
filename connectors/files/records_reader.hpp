#pragma once

#include <memory>
#include <string>

#include <millrace/connectors/files/json_lines_reader.hpp>

namespace millrace::detail::files {

/// A `records:` file has no more partitions than this.
inline constexpr std::int32_t max_file_partitions = 1024;

/// Reads one topic's `records:` lines, whose format is set out in json_output.cpp.
class RecordsReader final : public JsonLinesReader {
 public:
  RecordsReader(InputFile file, std::string topic, const TextRules* rules);
  ~RecordsReader() override;

  /// The partition on the line of the newest record, if it names one.
  [[nodiscard]] std::optional<std::int32_t> named_partition() const { return partition_; }

  /// From now on, a line that names a partition other than 0 is damaged.
  void expect_one_partition() { one_partition_ = true; }

  /// The first other topic whose lines were passed over, if there is one.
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
