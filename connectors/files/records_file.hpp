#pragma once

#include <memory>
#include <optional>
#include <string>

#include <millrace/connectors/files/records_reader.hpp>
#include <millrace/connectors/files/spool.hpp>

namespace millrace::detail::files {

/// A `records:` file may interleave several partitions, and their readers advance at different speeds. This class first
/// splits such a file into a spool, so that each partition can be read on its own. A file with one partition is read
/// directly.
class RecordsFile {
 public:
  /// Scans a regular file to count its partitions. A pipe is streamed as one partition, unless its first record names a
  /// partition.
  RecordsFile(InputFile file, const std::string& topic, const TextRules* rules);

  [[nodiscard]] std::int32_t partitions() const { return spool_ ? static_cast<std::int32_t>(spool_->partitions()) : 1; }

  /// Call it at most once for each partition. The reader must not outlive this object.
  std::unique_ptr<Reader> open(std::int32_t partition, std::int64_t offset);

 private:
  void split_into_spool();

  std::string name_;
  std::unique_ptr<RecordsReader> reader_;
  // The record that was read from `reader_` to learn about the partitions, and has not been delivered yet.
  Batch first_;
  std::optional<Spool> spool_;
};

}  // namespace millrace::detail::files
