#include <millrace/connectors/files/file_topics.hpp>

#include <algorithm>
#include <list>
#include <map>

#include <fmt/format.h>

#include <millrace/connectors/files/claims.hpp>
#include <millrace/connectors/files/file_input.hpp>
#include <millrace/connectors/files/file_output.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

using files::FileFormat;
using files::FileSpec;

std::unique_ptr<files::FileOutput> make_output(const FileSpec& spec, files::OutputFile& file) {
  if (spec.format == FileFormat::csv) return csv_output(file, ',');
  if (spec.format == FileFormat::tsv) return csv_output(file, '\t');
  if (spec.format == FileFormat::table) return table_output(file);
  if (spec.format == FileFormat::records) return records_output(file, spec.topic);
  return json_lines_output(file);
}

}  // namespace

struct FileTopics::Parts {
  const TextRules* rules = nullptr;
  files::Claims claims;
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
  std::map<std::string, files::FileInput> inputs;
  std::list<files::OutputFile> output_files;
  std::map<int, files::OutputFile*> streams;
  std::map<std::string, std::unique_ptr<files::FileOutput>> outputs;

  files::OutputFile& open(const FileSpec& spec) {
    if (!spec.inherited) return output_files.emplace_back(spec);
    files::OutputFile*& stream = streams[*spec.inherited];
    if (stream == nullptr) stream = &output_files.emplace_back(spec);
    return *stream;
  }

  OutputTopic& add_output(const FileSpec& spec) {
    return *outputs.emplace(spec.topic, make_output(spec, open(spec))).first->second;
  }
};

FileTopics::FileTopics(const Options& options) : parts_(std::make_unique<Parts>()) {
  parts_->rules = options.rules;
  std::vector<FileSpec> inputs;
  std::vector<FileSpec> outputs;
  for (const std::string& text : options.inputs) {
    parts_->claims.read(inputs.emplace_back(FileSpec::parse(text, FileSpec::Use::input)));
  }
  for (const std::string& text : options.outputs) {
    const FileSpec& spec = outputs.emplace_back(FileSpec::parse(text, FileSpec::Use::output));
    if (std::ranges::count(parts_->output_names, spec.topic) > 0) {
      throw SetupError(fmt::format("topic {} is given two outputs; keep one --output for it", spec.topic));
    }
    parts_->claims.write(spec);
    parts_->output_names.push_back(spec.topic);
  }

  for (const FileSpec& spec : inputs) {
    if (!parts_->inputs.contains(spec.topic)) parts_->input_names.push_back(spec.topic);
    parts_->inputs[spec.topic].add(spec, files::InputFile(spec));
  }
  for (const FileSpec& spec : outputs) parts_->add_output(spec);
}

FileTopics::~FileTopics() = default;

std::vector<std::string> FileTopics::input_names() const { return parts_->input_names; }

std::vector<std::string> FileTopics::output_names() const { return parts_->output_names; }

InputTopic& FileTopics::input(const std::string& name) {
  const auto found = parts_->inputs.find(name);
  if (found == parts_->inputs.end()) {
    throw SetupError(fmt::format("topic {0} has no input; add --input {0}=FILE", name));
  }
  found->second.survey(parts_->rules);
  return found->second;
}

OutputTopic& FileTopics::output(const std::string& name) {
  if (const auto found = parts_->outputs.find(name); found != parts_->outputs.end()) return *found->second;
  const FileSpec spec{
      .topic = name, .format = FileFormat::records, .path = "-", .name = "standard output", .inherited = STDOUT_FILENO};
  parts_->claims.write(spec);
  return parts_->add_output(spec);
}

void FileTopics::flush() {
  for (files::OutputFile& file : parts_->output_files) {
    if (file.in_place()) file.flush();
  }
}

void FileTopics::finish() {
  for (const std::string& name : parts_->output_names) parts_->outputs.at(name)->complete();
  for (files::OutputFile& file : parts_->output_files) file.close();
  for (files::OutputFile& file : parts_->output_files) file.publish();
}

}  // namespace millrace::detail
