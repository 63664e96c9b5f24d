#include <millrace/connectors/files/file_input.hpp>

#include <fmt/format.h>

#include <millrace/connectors/files/container_reader.hpp>
#include <millrace/connectors/files/csv_reader.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

bool has_rows(FileFormat format) {
  return format == FileFormat::csv || format == FileFormat::tsv || format == FileFormat::headerless_csv;
}

}  // namespace

void FileInput::add(const FileSpec& spec, InputFile file) {
  if (!sources_.empty() && (spec.format == FileFormat::avro) != (form_ == Form::bytes))
    throw SetupError(fmt::format("topic {} is given both Avro and other files; give it one kind", spec.topic));
  if (spec.format == FileFormat::avro) {
    form_ = Form::bytes;
  } else if (!has_rows(spec.format)) {
    const Form form = spec.format == FileFormat::records ? Form::json : Form::line;
    if (form_.value_or(form) != form) {
      throw SetupError(fmt::format(
          "topic {} is given both records: and JSON Lines files, which write values differently; convert the JSON "
          "Lines with `jq -c '{{value: .}}'`",
          spec.topic));
    }
    form_ = form;
  }
  sources_.push_back({.spec = spec, .file = std::move(file)});
}

void FileInput::discover_partitions(const TextRules* rules) {
  if (!partitions_.empty()) return;
  for (Source& source : sources_) {
    if (source.spec.format == FileFormat::records) {
      source.records.emplace(std::move(source.file), source.spec.topic, rules);
    }
    const std::int32_t count = source.records ? source.records->partitions() : 1;
    for (std::int32_t each = 0; each < count; ++each) partitions_.push_back({.source = &source, .within_file = each});
  }
}

InputTopic::Traits FileInput::traits() const {
  const Form form = form_.value_or(Form::line);
  return {.partitions = static_cast<std::int32_t>(partitions_.size()),
          .key_form = form,
          .value_form = form,
          .is_log = false};
}

std::unique_ptr<Reader> FileInput::open(const ReadRequest& request) {
  Partition& partition = partitions_.at(request.partition);
  Source& source = *partition.source;
  if (std::exchange(partition.opened, true)) {
    throw Error(fmt::format("{} is opened twice as topic {}; read the topic in one source, and branch from there",
                            source.spec.name, source.spec.topic));
  }
  const std::int64_t offset = request.offset.value_or(0);
  if (source.records) return source.records->open(partition.within_file, offset);
  if (source.spec.format == FileFormat::avro) return container_reader(std::move(source.file), request.schema);
  std::unique_ptr<FileReader> reader;
  if (has_rows(source.spec.format)) {
    reader = std::make_unique<CsvReader>(std::move(source.file), source.spec.format, request.columns);
  } else {
    reader = std::make_unique<JsonLinesReader>(std::move(source.file), source.spec.format);
  }
  reader->start_at(offset);
  return reader;
}

}  // namespace millrace::detail::files
