#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/memory_pool.h>
#include <parquet/arrow/reader.h>

#include <millrace/codec/format.hpp>
#include <millrace/connectors/files/file_spec.hpp>

namespace millrace::detail::columnar {

/// An open Parquet file, and what its footer says about which parts need to be read.
class ParquetFile {
 public:
  /// Throws `Error`.
  ParquetFile(const files::FileSpec& spec, std::size_t memory);

  [[nodiscard]] parquet::arrow::FileReader& reader() const { return *reader_; }
  [[nodiscard]] const parquet::FileMetaData& metadata() const { return *metadata_; }
  /// Arrays that have been read must not outlive this pool.
  [[nodiscard]] const std::shared_ptr<arrow::MemoryPool>& pool() const { return pool_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// These return the numbers of leaf columns: all, those that a struct is read from, and those at or below dotted
  /// paths.
  [[nodiscard]] std::vector<int> all_columns() const;
  [[nodiscard]] std::vector<int> columns_for(const Type& record) const;
  [[nodiscard]] std::vector<int> columns_at(std::span<const std::string> paths) const;

  /// Whether the statistics prove that a row group has no time in `[from, to)` in the column at this path.
  [[nodiscard]] bool is_outside(int group, const std::string& path, Time from, Time to) const;

  /// Call it from a `catch` block for Arrow's exceptions. It throws an `Error` that names the file and the `part`.
  [[noreturn]] void rethrow(std::string_view part) const;

 private:
  std::string name_;
  std::shared_ptr<arrow::MemoryPool> pool_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
};

}  // namespace millrace::detail::columnar
