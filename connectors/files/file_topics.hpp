#pragma once

#include <memory>
#include <string>
#include <vector>

#include <millrace/engine/io/topics.hpp>

namespace millrace::detail {

/// The topics of a replay that are files, pipes or the standard streams.
class FileTopics final : public Topics {
 public:
  struct Options {
    /// Each is `TOPIC=[FORMAT:]FILE`. The files of one input topic are its partitions, in this order.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    /// Reads the `time` of a `records:` line. It must outlive this object. Null means the defaults.
    const TextRules* rules = nullptr;
  };

  /// Checks every name and place, and throws `SetupError`. Reads nothing, and leaves earlier output files as they are.
  explicit FileTopics(const Options& options);
  FileTopics(const FileTopics&) = delete;
  FileTopics& operator=(const FileTopics&) = delete;
  /// Unless `finish` has returned, removes what was written to regular files.
  ~FileTopics() override;

  /// The topics that the options name, each once, in the order given.
  [[nodiscard]] std::vector<std::string> input_names() const;
  [[nodiscard]] std::vector<std::string> output_names() const;

  /// Throws `SetupError` if no input names the topic. The first call reads the topic's `records:` files through, to
  /// learn their partitions. Each partition can be opened once.
  InputTopic& input(const std::string& name) override;

  /// A topic that no output names is printed on standard output, as `records:` lines.
  OutputTopic& output(const std::string& name) override;

  /// Writes out what is held in buffers, so that whoever reads a pipe or a terminal sees it. Cheap when there is none.
  void flush();

  /// Completes and closes every output, and only then gives the files their names. Call it once, after the last write.
  void finish();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace millrace::detail
