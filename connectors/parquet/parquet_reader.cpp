#include <millrace/connectors/parquet/parquet_reader.hpp>

#include <algorithm>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/byte_size.h>
#include <fmt/format.h>

#include <millrace/codec/reflect/field_names.hpp>
#include <millrace/connectors/files/folders.hpp>
#include <millrace/connectors/parquet/json_cells.hpp>
#include <millrace/connectors/parquet/parquet_file.hpp>
#include <millrace/connectors/parquet/status.hpp>
#include <millrace/connectors/parquet/struct_reader.hpp>
#include <millrace/core/batch_memory.hpp>

namespace millrace::detail::columnar {
namespace {

constexpr std::int64_t fewest_chunk_rows = 4;
constexpr std::int64_t most_chunk_rows = 32768;
constexpr std::int64_t usual_chunk_bytes = std::int64_t{1} << 20;

// A column that keeps its dictionary shares that with the other chunks of its row group.
std::int64_t decoded_bytes(const arrow::RecordBatch& batch) {
  std::int64_t bytes = 0;
  for (const std::shared_ptr<arrow::Array>& column : batch.columns())
    bytes += column->type_id() == arrow::Type::DICTIONARY ? 0 : arrow::util::TotalBufferSize(*column);
  return bytes;
}

// The rows that Arrow has decoded at once.
struct Chunk {
  struct Row final : TypedRow {
    explicit Row(const Chunk& of) : chunk(&of) {}

    bool read(void* into) const override { return chunk->reader->read(this - chunk->typed.data(), into); }
    [[nodiscard]] std::string json() const override {
      std::string text;
      append_cell(*chunk->rows, this - chunk->typed.data(), {chunk->record}, text);
      return text;
    }

    const Chunk* chunk;
  };

  std::shared_ptr<arrow::MemoryPool> pool;
  std::shared_ptr<arrow::StructArray> rows;
  /// The following members are set only if the source reads typed rows.
  const Type* record = nullptr;
  std::optional<StructReader> reader;
  std::vector<Row> typed;
};

class ParquetReader final : public Reader {
 public:
  ParquetReader(const files::FileSpec& spec, const ReadRequest& request, const TextRules& rules, std::size_t memory)
      : file_(spec, memory), rules_(rules), from_folders_(spec.folder_columns) {
    std::erase_if(from_folders_,
                  [&](const files::FolderColumn& column) { return !file_.columns_at({&column.name, 1}).empty(); });
    choose_columns(request);
    if (request.format == nullptr) return;
    time_path_ = request.format->time_path;
    // A time without a zone is shifted by --time-zone, and SQL may round a time down to its second.
    const Duration margin = rules.options().time_zone.empty() ? Duration::zero() : std::chrono::days(1);
    from_ = held_back(request.from, margin);
    to_ = request.to == time_after_all ? request.to : std::chrono::ceil<std::chrono::seconds>(request.to) + margin;
  }

  Batch read(std::size_t most) override {
    records_.clear();
    memory_.clear();
    if (most > 0 && (!chunk_ || next_row_ == chunk_->rows->length()) && !load_chunk())
      return {.position = position_, .state = Batch::State::ended};
    for (std::size_t bytes = 0;
         records_.size() < most && next_row_ < chunk_->rows->length() && bytes < usual_chunk_bytes; ++next_row_) {
      RawRecord& record = records_.emplace_back(position_++);
      record.value = typed_as_ != nullptr ? "" : json_of_row(record);
      if (typed_as_ != nullptr) record.typed = &chunk_->typed[next_row_];
      bytes += record.value->size();
    }
    return {.records = records_, .position = position_, .typed_rows = chunk_};
  }

  [[nodiscard]] std::string locate(const RawRecord& record) const override {
    return fmt::format("{}, row {}", file_.name(), record.offset + 1);
  }

  [[nodiscard]] std::optional<double> progress() const override {
    return static_cast<double>(position_) / static_cast<double>(std::max<std::int64_t>(file_.metadata().num_rows(), 1));
  }

 private:
  void choose_columns(const ReadRequest& request) {
    FormatTraits format = request.format != nullptr ? *request.format : FormatTraits();
    struct_read_ = format.reads != nullptr ? format.reads : format.writes;
    if (request.needs_whole_records) format = {};
    typed_as_ = format.reads;
    columns_ = typed_as_ != nullptr        ? file_.columns_for(*typed_as_)
               : format.reads_only_columns ? file_.columns_at(request.columns)
                                           : file_.all_columns();
    if (typed_as_ == nullptr) return;
    const std::vector<Field>& fields = typed_as_->layout().fields;
    std::erase_if(from_folders_, [&](const files::FolderColumn& column) {
      return std::ranges::none_of(fields, [&](const Field& field) { return accepts_name(field, column.name); });
    });
    // The codec decides about a record that has none of its fields, and must see the record for that.
    if (columns_.empty() && from_folders_.empty() && !fields.empty()) {
      columns_ = file_.all_columns();
      typed_as_ = nullptr;
    }
  }

  std::string_view json_of_row(RawRecord& record) try {
    append_cell(*chunk_->rows, next_row_, {struct_read_}, json_.erase());
    return memory_.keep(json_);
  } catch (const BadRecord& bad) {
    record.damage = memory_.keep(std::string_view(bad.what()));
    return "";
  }

  // Returns false at the end of the file.
  bool load_chunk() try {
    chunk_.reset();
    std::shared_ptr<arrow::RecordBatch> batch;
    while (!batch || batch->num_rows() == 0) {
      if (!group_reader_ && !open_next_group()) return false;
      file_.reader().set_batch_size(chunk_rows_);
      batch = checked(group_reader_->Next());
      if (batch) continue;
      group_reader_.reset();
      if (position_ != group_end_)
        throw parquet::ParquetException("it has another number of rows than the footer says");
    }
    const std::int64_t row_bytes = std::max<std::int64_t>(decoded_bytes(*batch) / batch->num_rows(), 1);
    chunk_rows_ = std::clamp<std::int64_t>(usual_chunk_bytes / row_bytes, fewest_chunk_rows,
                                           std::min(4 * chunk_rows_, most_chunk_rows));
    for (const auto& [name, value] : from_folders_) {
      const auto scalar = value ? arrow::MakeScalar(*value) : arrow::MakeNullScalar(arrow::utf8());
      batch = checked(batch->AddColumn(batch->num_columns(), name,
                                       checked(arrow::MakeArrayFromScalar(*scalar, batch->num_rows()))));
    }
    check(batch->Validate());
    const auto chunk = std::make_shared<Chunk>(file_.pool(), checked(batch->ToStructArray()), typed_as_);
    if (typed_as_ != nullptr) {
      chunk->reader.emplace(*typed_as_, *chunk->rows, rules_);
      chunk->typed = std::vector(batch->num_rows(), Chunk::Row(*chunk));
    }
    chunk_ = chunk;
    next_row_ = 0;
    return true;
  } catch (const std::exception&) {
    file_.rethrow(fmt::format("row group {}", next_group_));
  }

  bool open_next_group() {
    while (next_group_ < file_.metadata().num_row_groups()) {
      const int group = next_group_++;
      const std::unique_ptr<parquet::RowGroupMetaData> about = file_.metadata().RowGroup(group);
      group_end_ = position_ + about->num_rows();
      if (file_.is_outside(group, time_path_, from_, to_)) {
        position_ = group_end_;
        continue;
      }
      group_reader_ = checked(file_.reader().GetRecordBatchReader({group}, columns_));
      return true;
    }
    return false;
  }

  ParquetFile file_;
  const TextRules& rules_;
  std::vector<files::FolderColumn> from_folders_;
  std::vector<int> columns_;
  /// The struct that the source reads, if that is known.
  const Type* struct_read_ = nullptr;
  /// The same struct if the source gets typed rows, and null if it gets JSON.
  const Type* typed_as_ = nullptr;
  std::string time_path_;
  Time from_ = time_before_all;
  Time to_ = time_after_all;

  int next_group_ = 0;
  std::int64_t group_end_ = 0;
  std::unique_ptr<arrow::RecordBatchReader> group_reader_;
  std::shared_ptr<const Chunk> chunk_;
  /// The footer cannot tell how large decoded rows are, so chunks start small and grow.
  std::int64_t chunk_rows_ = fewest_chunk_rows;
  std::int64_t next_row_ = 0;
  std::int64_t position_ = 0;
  std::vector<RawRecord> records_;
  BatchMemory memory_;
  std::string json_;
};

}  // namespace

std::unique_ptr<Reader> open_reader(const files::FileSpec& file, const ReadRequest& request, const TextRules& rules,
                                    std::size_t memory) {
  return std::make_unique<ParquetReader>(file, request, rules, memory);
}

}  // namespace millrace::detail::columnar
