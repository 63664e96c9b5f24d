#pragma once

#include <memory>
#include <optional>
#include <string>

#include <millrace/connectors/files/records_reader.hpp>
#include <millrace/connectors/files/spool.hpp>

namespace millrace::detail::files {

/// The partitions of a `records:` file. One partition is read where it is. Several are first dealt out to a spool,
/// because their readers go at different speeds.
class RecordsFile {
 public:
  /// Reads a regular file through to count its partitions. A pipe is one partition, and streams, unless its first
  /// record names a partition.
  RecordsFile(InputFile file, const std::string& topic, const TextRules* rules);

  [[nodiscard]] std::int32_t partitions() const { return spool_ ? static_cast<std::int32_t>(spool_->partitions()) : 1; }

  /// Once for each partition. The reader must not outlive this object.
  std::unique_ptr<Reader> open(std::int32_t partition, std::int64_t offset);

 private:
  void split_into_spool();

  std::string name_;
  std::unique_ptr<RecordsReader> reader_;
  // What has been taken from `reader_` to learn about the partitions, and is still to be given.
  Batch first_;
  std::optional<Spool> spool_;
};

}  // namespace millrace::detail::files
