#pragma once

#include <memory>
#include <string_view>

#include <millrace/connectors/files/output_file.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::files {

/// An output topic in one format. Its file must outlive it.
class FileOutput : public OutputTopic {
 public:
  /// Writes what had to wait for the last record.
  virtual void complete() {}
};

[[nodiscard]] std::unique_ptr<FileOutput> json_lines_output(OutputFile& file);
[[nodiscard]] std::unique_ptr<FileOutput> records_output(OutputFile& file, std::string_view topic);
[[nodiscard]] std::unique_ptr<FileOutput> csv_output(OutputFile& file, char separator);
[[nodiscard]] std::unique_ptr<FileOutput> table_output(OutputFile& file);

}  // namespace millrace::detail::files
