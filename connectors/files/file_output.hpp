#pragma once

#include <memory>
#include <string_view>

#include <millrace/connectors/files/output_file.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::files {

/// An output topic that writes one file format. The `OutputFile` that it is given must outlive it.
class FileOutput : public OutputTopic {
 public:
  /// Writes whatever could not be written until the last record was known.
  virtual void complete() {}
};

[[nodiscard]] std::unique_ptr<FileOutput> json_lines_output(OutputFile& file);
[[nodiscard]] std::unique_ptr<FileOutput> records_output(OutputFile& file, std::string_view topic);
[[nodiscard]] std::unique_ptr<FileOutput> csv_output(OutputFile& file, char separator, bool has_header);
[[nodiscard]] std::unique_ptr<FileOutput> table_output(OutputFile& file);

}  // namespace millrace::detail::files
