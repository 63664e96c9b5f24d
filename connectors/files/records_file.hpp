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
  /// partition. The files of a topic share `spool`, which the first file that needs it makes.
  RecordsFile(InputFile file, const TextRules* rules, std::optional<Spool>& spool);

  [[nodiscard]] std::int32_t partitions() const { return partitions_; }
  /// The form of the keys and values, unless the file has no records.
  [[nodiscard]] std::optional<Form> form() const { return form_; }

  /// For a pipe that is streamed, call it only once. The reader must not outlive this object.
  std::unique_ptr<Reader> open(std::int32_t partition, std::int64_t offset);

 private:
  void split_into(Spool& spool);

  FileSpec spec_;
  const TextRules* rules_;
  std::optional<Form> form_;
  std::int32_t partitions_ = 1;
  /// Only a pipe's reader is kept.
  std::unique_ptr<RecordsReader> reader_;
  // The record that was read from `reader_` to learn about the partitions, and has not been delivered yet.
  Batch first_;
  const Spool* spool_ = nullptr;
  /// The number in the spool of the file's first partition.
  std::size_t first_in_spool_ = 0;
};

}  // namespace millrace::detail::files
