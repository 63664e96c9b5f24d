#include <arrow/type.h>

#include <millrace/connectors/files/parquet_library.hpp>
#include <millrace/connectors/parquet/column_types.hpp>
#include <millrace/connectors/parquet/parquet_file.hpp>
#include <millrace/connectors/parquet/parquet_output.hpp>
#include <millrace/connectors/parquet/parquet_reader.hpp>
#include <millrace/connectors/parquet/status.hpp>
#include <millrace/core/version.hpp>

namespace millrace::detail::columnar {
namespace {

class ArrowLibrary final : public files::ParquetLibrary {
 public:
  [[nodiscard]] std::unique_ptr<Reader> open(const files::FileSpec& file, const ReadRequest& request,
                                             const TextRules& rules, std::size_t memory) const override {
    return open_reader(file, request, rules, memory);
  }

  [[nodiscard]] ColumnType columns_of(const files::FileSpec& spec) const override {
    const ParquetFile file(spec, SIZE_MAX);
    try {
      std::shared_ptr<arrow::Schema> schema;
      check(file.reader().GetSchema(&schema));
      return column_type_of(*arrow::struct_(schema->fields()));
    } catch (const std::exception&) {
      file.rethrow("its schema");
    }
  }

  [[nodiscard]] std::unique_ptr<files::FileOutput> create(files::OutputFile& file, const TopicSchemas& topic,
                                                          bool is_table) const override {
    return create_output(file, topic, is_table);
  }
};

}  // namespace
}  // namespace millrace::detail::columnar

const millrace::detail::files::ParquetLibrary* millrace_parquet_library(const char* version) {
  static const millrace::detail::columnar::ArrowLibrary library;
  return version == millrace::library_version ? &library : nullptr;
}
