#include <millrace/connectors/parquet/parquet_file.hpp>

#include <algorithm>
#include <mutex>
#include <numeric>

#include <arrow/io/file.h>
#include <fmt/format.h>
#include <parquet/arrow/schema.h>
#include <parquet/statistics.h>

#include <millrace/codec/reflect/field_names.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/connectors/parquet/status.hpp>

namespace millrace::detail::columnar {
namespace {

using parquet::arrow::SchemaField;

bool is_struct(const SchemaField& column) { return column.field->type()->id() == arrow::Type::STRUCT; }

void add_leaves(const SchemaField& column, std::vector<int>& leaves) {
  if (column.is_leaf()) leaves.push_back(column.column_index);
  for (const SchemaField& child : column.children) add_leaves(child, leaves);
}

void add_leaves_for(const Type& record, std::span<const SchemaField> columns, std::vector<int>& leaves) {
  for (const SchemaField& column : columns) {
    for (const Field& field : record.layout().fields) {
      if (!accepts_name(field, column.field->name())) continue;
      const std::size_t before = leaves.size();
      if (const Type& type = without_optional(*field.type); type.kind == Kind::record && is_struct(column))
        add_leaves_for(type, column.children, leaves);
      if (leaves.size() == before) add_leaves(column, leaves);
    }
  }
}

void add_leaves_at(std::string_view path, std::span<const SchemaField> columns, std::vector<int>& leaves) {
  for (const SchemaField& column : columns) {
    const std::string_view name = trimmed(column.field->name());
    if (!loosely_equal(name, path.substr(0, name.size()))) continue;
    const std::string_view rest = path.substr(std::min(name.size(), path.size()));
    if (rest.starts_with('.') && is_struct(column)) {
      add_leaves_at(rest.substr(1), column.children, leaves);
    } else if (rest.empty() || rest.starts_with('.') || rest.starts_with('[')) {
      add_leaves(column, leaves);
    }
  }
}

std::vector<int> each_once(std::vector<int> leaves) {
  std::ranges::sort(leaves);
  leaves.erase(std::ranges::unique(leaves).begin(), leaves.end());
  return leaves;
}

// Returns the least and the greatest time in a column of times or dates, in milliseconds.
std::optional<std::pair<Int128, Int128>> bounds_of(const parquet::Statistics& statistics) {
  const parquet::LogicalType& type = *statistics.descr()->logical_type();
  if (!statistics.HasMinMax()) return std::nullopt;
  if (type.is_date()) {
    const auto& days = dynamic_cast<const parquet::Int32Statistics&>(statistics);
    return std::pair(Int128{days.min()} * 86'400'000, Int128{days.max()} * 86'400'000);
  }
  if (!type.is_timestamp()) return std::nullopt;
  using Unit = parquet::LogicalType::TimeUnit;
  const auto unit = dynamic_cast<const parquet::TimestampLogicalType&>(type).time_unit();
  const int per_milli = unit == Unit::MILLIS ? 1 : unit == Unit::MICROS ? 1000 : 1'000'000;
  const auto& ticks = dynamic_cast<const parquet::Int64Statistics&>(statistics);
  return std::pair(floor_divide(ticks.min(), per_milli), floor_divide(ticks.max(), per_milli));
}

// Such a column is read faster as indices into its dictionary than as a copy of each string. Any string outside a
// dictionary takes at least four bytes. Arrow would have to hash those, and would copy a large dictionary for each
// chunk.
bool has_small_dictionaries(const parquet::FileMetaData& file, int column) {
  constexpr std::int64_t largest_chunk = std::int64_t{2} << 20;
  if (!file.schema()->Column(column)->logical_type()->is_string()) return false;
  for (int group = 0; group < file.num_row_groups(); ++group) {
    const auto chunk = file.RowGroup(group)->ColumnChunk(column);
    if (!chunk->has_dictionary_page() ||
        chunk->total_uncompressed_size() > std::min(4 * chunk->num_values(), largest_chunk))
      return group > 0 && group + 1 == file.num_row_groups();
  }
  return true;
}

// All files that are open at once share one limit, which is that of the first.
std::shared_ptr<arrow::MemoryPool> shared_pool(std::size_t memory) {
  static std::mutex mutex;
  static std::weak_ptr<arrow::MemoryPool> in_use;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<arrow::MemoryPool> pool = in_use.lock();
  if (!pool)
    in_use = pool = std::make_shared<arrow::CappedMemoryPool>(arrow::system_memory_pool(),
                                                              std::min<std::size_t>(memory, INT64_MAX));
  return pool;
}

}  // namespace

ParquetFile::ParquetFile(const files::FileSpec& spec, std::size_t memory)
    : name_(spec.name), pool_(shared_pool(memory)) {
  try {
    // Without a buffered stream, and with pre-buffering, Arrow would hold a whole row group in place of one page.
    parquet::ReaderProperties pages(pool_.get());
    pages.enable_buffered_stream();
    pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrays(false);
    arrays.set_pre_buffer(false);
    arrays.set_arrow_extensions_enabled(true);
    // Spark's old timestamps would overflow as nanoseconds outside the years 1677 to 2262.
    arrays.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    const std::string path = spec.inherited ? fmt::format("/dev/fd/{}", *spec.inherited) : spec.path;
    auto file = parquet::ParquetFileReader::Open(checked(arrow::io::ReadableFile::Open(path, pool_.get())), pages);
    metadata_ = file->metadata();
    for (const int column : all_columns())
      arrays.set_read_dictionary(column, has_small_dictionaries(*metadata_, column));
    reader_ = checked(parquet::arrow::FileReader::Make(pool_.get(), std::move(file), arrays));
  } catch (const std::exception&) {
    rethrow("its footer");
  }
}

void ParquetFile::rethrow(std::string_view part) const try { throw; } catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception& error) {
  // Arrow turns a status into an exception and back on its way here, and only the text survives that.
  const std::string_view cause = error.what();
  if (cause.find("Out of memory") != std::string_view::npos)
    throw Error(fmt::format("{}: {} does not fit in memory; raise --memory, or write the file with smaller pages",
                            name_, part));
  throw Error(fmt::format("{} is damaged, or is not Parquet: {} cannot be read: {}", name_, part,
                          as_utf8(trimmed(cause.substr(0, cause.find('\n'))))));
}

std::vector<int> ParquetFile::all_columns() const {
  std::vector<int> leaves(metadata_->num_columns());
  std::iota(leaves.begin(), leaves.end(), 0);
  return leaves;
}

std::vector<int> ParquetFile::columns_for(const Type& record) const {
  std::vector<int> leaves;
  add_leaves_for(record, reader_->manifest().schema_fields, leaves);
  return each_once(std::move(leaves));
}

std::vector<int> ParquetFile::columns_at(std::span<const std::string> paths) const {
  std::vector<int> leaves;
  for (const std::string& path : paths) add_leaves_at(path, reader_->manifest().schema_fields, leaves);
  return each_once(std::move(leaves));
}

bool ParquetFile::is_outside(int group, const std::string& path, Time from, Time to) const {
  const std::vector<int> leaves = columns_at({&path, 1});
  if (path.empty() || leaves.size() != 1 || metadata_->schema()->Column(leaves[0])->max_repetition_level() > 0)
    return false;
  const std::shared_ptr<parquet::Statistics> statistics =
      metadata_->RowGroup(group)->ColumnChunk(leaves[0])->statistics();
  const auto bounds = statistics ? bounds_of(*statistics) : std::nullopt;
  return bounds && (bounds->second < millis(from) || bounds->first >= millis(to));
}

}  // namespace millrace::detail::columnar
