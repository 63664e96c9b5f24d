#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <millrace/codec/schema/schema_format.hpp>
#include <millrace/connectors/files/claims.hpp>
#include <millrace/connectors/files/file_input.hpp>
#include <millrace/connectors/files/file_output.hpp>

namespace millrace::detail {

/// Lets a replay run without a broker, by presenting files, pipes and the standard streams as topics.
///
/// Regular output files appear only when `finish` is called. If this object is destroyed before `finish` has returned,
/// what was written to them is removed.
class FileTopics final : public Topics {
 public:
  struct Written {
    TopicSchemas schemas;
    bool is_table = false;
  };

  struct Options {
    /// Each is `TOPIC=[FORMAT:]FILE`, where an input may be a folder or a glob. The files of one input topic are its
    /// partitions, in this order.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    /// The rules for reading text, or null for the defaults. They must outlive this object.
    const TextRules* rules = nullptr;
    /// The most memory that the readers of Parquet files may take.
    std::size_t memory = SIZE_MAX;
    /// What the program writes to each topic, for the outputs whose columns have types.
    std::map<std::string, Written> written;
  };

  /// Checks every name and path, and throws `SetupError`. It reads nothing, and leaves existing output files unchanged.
  explicit FileTopics(const Options& options);
  FileTopics(const FileTopics&) = delete;
  FileTopics& operator=(const FileTopics&) = delete;

  /// The topics that the options name, each once, in the order given.
  [[nodiscard]] const std::vector<std::string>& input_names() const { return input_names_; }
  [[nodiscard]] const std::vector<std::string>& output_names() const { return output_names_; }

  /// Throws `SetupError` if no input names the topic. The first call scans the topic's `records:` files to count their
  /// partitions. A pipe can be opened only once.
  InputTopic& input(const std::string& name) override;

  /// A topic that no output names is printed on standard output, as `records:` lines.
  OutputTopic& output(const std::string& name) override;

  /// Writes buffered lines to pipes and terminals, so that their readers see them. It is cheap when nothing is
  /// buffered.
  void flush();

  /// Completes and closes every output, and only then renames the files to their final names. Call it once, after the
  /// last write.
  void finish();

 private:
  OutputTopic& add_output(const files::FileSpec& spec);

  std::map<std::string, Written> written_;
  files::Claims claims_;
  std::vector<std::string> input_names_;
  std::vector<std::string> output_names_;
  std::map<std::string, files::FileInput> inputs_;
  std::list<files::OutputFile> output_files_;
  /// The output files that are inherited descriptors, by number. Topics that name the same descriptor share its file.
  std::map<int, files::OutputFile*> streams_;
  std::map<std::string, std::unique_ptr<files::FileOutput>> outputs_;
};

}  // namespace millrace::detail
