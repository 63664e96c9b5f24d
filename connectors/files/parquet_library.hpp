#pragma once

#include <memory>

#include <millrace/codec/schema/schema_format.hpp>
#include <millrace/connectors/files/column_type.hpp>
#include <millrace/connectors/files/file_output.hpp>

namespace millrace::detail::files {

/// Reads and writes Parquet. The optional component `connectors/parquet/` implements it, as a shared library that is
/// loaded when a replay first names such a file. Arrow's libraries would otherwise add to every program's start and
/// memory.
class ParquetLibrary {
 public:
  /// All open readers together take at most `memory` bytes. The rules must outlive it. All functions throw `Error`.
  [[nodiscard]] virtual std::unique_ptr<Reader> open(const FileSpec& file, const ReadRequest& request,
                                                     const TextRules& rules, std::size_t memory) const = 0;

  /// Returns the file's columns as a record, without those of its folders.
  [[nodiscard]] virtual ColumnType columns_of(const FileSpec& file) const = 0;

  /// `topic` gives the types of the columns, as far as it knows them. `is_table` says that each record changes a row.
  [[nodiscard]] virtual std::unique_ptr<FileOutput> create(OutputFile& file, const TopicSchemas& topic,
                                                           bool is_table) const = 0;

 protected:
  ~ParquetLibrary() = default;
};

/// Throws `SetupError`, which names `file`, if the component is not installed.
[[nodiscard]] const ParquetLibrary& parquet_library(const FileSpec& file);

}  // namespace millrace::detail::files

/// The shared library's only export. It returns null unless the caller is of its own version.
extern "C" [[gnu::visibility("default")]] const millrace::detail::files::ParquetLibrary* millrace_parquet_library(
    const char* version);
