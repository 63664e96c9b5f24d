#include <millrace/connectors/files/file_input.hpp>

#include <fmt/format.h>

#include <millrace/connectors/files/container_reader.hpp>
#include <millrace/connectors/files/csv_reader.hpp>
#include <millrace/connectors/files/parquet_library.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

bool has_rows(FileFormat format) {
  return format == FileFormat::csv || format == FileFormat::tsv || format == FileFormat::headerless_csv;
}

}  // namespace

void FileInput::add(FileSpec spec) {
  if (spec.is_text()) spec.encoding = rules_.options().encoding;
  const bool is_avro = spec.format == FileFormat::avro;
  if (!sources_.empty() && is_avro != (form_ == Form::bytes))
    throw SetupError(fmt::format("topic {} is given both Avro and other files; give it one kind", spec.topic));
  if (is_avro) form_ = Form::bytes;
  InputFile file(spec);
  Source& source = sources_.emplace_back(Source{.spec = spec, .is_regular = file.is_regular()});
  if (!source.is_regular) source.pipe = std::move(file);
  are_all_regular_ &= source.is_regular;
  if (spec.format == FileFormat::parquet && !source.is_regular)
    throw SetupError(spec.name + " is a pipe, but a Parquet file is read from its end; save it to a file");
}

void FileInput::note_form(const Source& source) {
  if (has_rows(source.spec.format) || source.spec.format == FileFormat::avro) return;
  const std::optional<Form> form = source.records ? source.records->form() : Form::line;
  if (form && form_ && form != form_) {
    throw SetupError(fmt::format(
        "topic {} is given both records: and JSON Lines files, which write values differently; convert the JSON "
        "Lines with `jq -c '{{value: .}}'`",
        source.spec.topic));
  }
  if (form) form_ = form;
}

void FileInput::discover_partitions() {
  if (!partitions_.empty()) return;
  for (Source& source : sources_) {
    if (source.spec.format == FileFormat::records) source.records.emplace(source.take(), &rules_, spool_);
    note_form(source);
    const std::int32_t count = source.records ? source.records->partitions() : 1;
    for (std::int32_t each = 0; each < count; ++each) partitions_.push_back({.source = &source, .within_file = each});
  }
}

InputTopic::Traits FileInput::traits() const {
  const Form form = form_.value_or(Form::line);
  return {.partitions = static_cast<std::int32_t>(partitions_.size()),
          .key_form = form,
          .value_form = form,
          .is_log = false,
          .is_stored = are_all_regular_};
}

std::unique_ptr<Reader> FileInput::open(const ReadRequest& request) {
  Partition& partition = partitions_.at(request.partition);
  Source& source = *partition.source;
  if (std::exchange(partition.opened, true) && !source.is_regular) {
    throw Error(fmt::format("{} is opened twice as topic {}; read the topic in one source, and branch from there",
                            source.spec.name, source.spec.topic));
  }
  const std::int64_t offset = request.offset.value_or(0);
  if (source.records) return source.records->open(partition.within_file, offset);
  if (source.spec.format == FileFormat::avro) return container_reader(source.take(), request.schema);
  if (source.spec.format == FileFormat::parquet)
    return parquet_library(source.spec).open(source.spec, request, rules_, memory_);
  std::unique_ptr<FileReader> reader;
  if (has_rows(source.spec.format)) {
    reader = std::make_unique<CsvReader>(source.take(), request.columns, rules_);
  } else {
    reader = std::make_unique<JsonLinesReader>(source.take());
  }
  reader->start_at(offset);
  return reader;
}

}  // namespace millrace::detail::files
