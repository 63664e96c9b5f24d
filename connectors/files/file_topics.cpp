#include <millrace/connectors/files/file_topics.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <unistd.h>

#include <millrace/codec/text/text_rules.hpp>
#include <millrace/connectors/files/parquet_library.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

using files::FileFormat;
using files::FileSpec;

std::unique_ptr<files::FileOutput> make_output(const FileSpec& spec, files::OutputFile& file,
                                               const FileTopics::Written& written) {
  if (spec.format == FileFormat::parquet) return parquet_library(spec).create(file, written.schemas, written.is_table);
  if (spec.format == FileFormat::csv) return csv_output(file, ',', true);
  if (spec.format == FileFormat::tsv) return csv_output(file, '\t', true);
  if (spec.format == FileFormat::headerless_csv) return csv_output(file, ',', false);
  if (spec.format == FileFormat::table) return table_output(file);
  if (spec.format == FileFormat::records) return records_output(file, spec.topic);
  return json_lines_output(file);
}

}  // namespace

FileTopics::FileTopics(const Options& options) : written_(options.written) {
  const TextRules& rules = rules_or_default(options.rules);
  std::vector<FileSpec> inputs;
  std::vector<FileSpec> outputs;
  for (const std::string& text : options.inputs) {
    for (FileSpec& spec : FileSpec::parse_input(text)) claims_.read(inputs.emplace_back(std::move(spec)));
  }
  for (const std::string& text : options.outputs) {
    const FileSpec& spec = outputs.emplace_back(FileSpec::parse_output(text));
    if (std::ranges::count(output_names_, spec.topic) > 0) {
      throw SetupError(fmt::format("topic {} is given two outputs; keep one --output for it", spec.topic));
    }
    claims_.write(spec);
    output_names_.push_back(spec.topic);
  }

  for (const FileSpec& spec : inputs) {
    if (!inputs_.contains(spec.topic)) input_names_.push_back(spec.topic);
    inputs_.try_emplace(spec.topic, rules, options.memory).first->second.add(spec);
  }
  for (const FileSpec& spec : outputs) add_output(spec);
}

OutputTopic& FileTopics::add_output(const FileSpec& spec) {
  files::OutputFile* file = spec.inherited ? streams_[*spec.inherited] : nullptr;
  if (file == nullptr) file = &output_files_.emplace_back(spec);
  if (spec.inherited) streams_[*spec.inherited] = file;
  return *outputs_.emplace(spec.topic, make_output(spec, *file, written_[spec.topic])).first->second;
}

InputTopic& FileTopics::input(const std::string& name) {
  const auto found = inputs_.find(name);
  if (found == inputs_.end()) {
    throw SetupError(fmt::format("topic {0} has no input; add --input {0}=FILE", name));
  }
  found->second.discover_partitions();
  return found->second;
}

OutputTopic& FileTopics::output(const std::string& name) {
  if (const auto found = outputs_.find(name); found != outputs_.end()) return *found->second;
  const FileSpec spec{
      .topic = name, .format = FileFormat::records, .path = "-", .name = "standard output", .inherited = STDOUT_FILENO};
  claims_.write(spec);
  return add_output(spec);
}

void FileTopics::flush() {
  for (files::OutputFile& file : output_files_) {
    if (file.in_place()) file.flush();
  }
}

void FileTopics::finish() {
  for (const std::string& name : output_names_) outputs_.at(name)->complete();
  for (files::OutputFile& file : output_files_) file.close();
  for (files::OutputFile& file : output_files_) file.publish();
}

}  // namespace millrace::detail
