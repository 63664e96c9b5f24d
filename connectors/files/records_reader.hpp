#pragma once

#include <memory>
#include <string>

#include <millrace/connectors/files/json_lines_reader.hpp>
#include <millrace/connectors/files/topic_dumps.hpp>

namespace millrace::detail::files {

/// A plain JSON Lines file cannot hold keys, timestamps or headers, so `records:` lines carry them beside the value.
/// This class reads the lines of one topic. The format is described in json_output.cpp. It also reads a `TopicDump`.
class RecordsReader final : public JsonLinesReader {
 public:
  RecordsReader(InputFile file, const TextRules* rules);
  ~RecordsReader() override;

  /// The partition that the latest record's line names, if it names one.
  [[nodiscard]] std::optional<std::int32_t> named_partition() const { return partition_; }

  /// The form of the keys and values. It is known once a record has been read.
  [[nodiscard]] Form form() const { return dump_ ? Form::line : Form::json; }

  /// From now on, a line that names a partition other than 0 is a bad record.
  void expect_one_partition() { one_partition_ = true; }

  /// The first other topic whose lines were skipped, if there was one.
  [[nodiscard]] const std::optional<std::string>& other_topic() const { return other_topic_; }

 private:
  class Parser;

  void take(std::string_view line) override;
  /// Returns false if the line belongs to another topic.
  bool read_own_line(std::string_view line, RawRecord& record);

  std::unique_ptr<TopicDump> dump_;
  bool has_line_ = false;
  std::unique_ptr<Parser> parser_;
  std::optional<std::int32_t> partition_;
  std::optional<std::string> other_topic_;
  bool one_partition_ = false;
};

}  // namespace millrace::detail::files
