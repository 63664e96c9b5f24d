#pragma once

#include <deque>
#include <optional>
#include <vector>

#include <millrace/connectors/files/records_file.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::files {

/// The engine reads topics, but a replay is given files. This class presents the files of one topic as its partitions.
/// A `records:` file may hold several partitions.
class FileInput final : public InputTopic {
 public:
  /// Throws `SetupError` if the file's format cannot be mixed with that of the files added earlier.
  void add(const FileSpec& spec, InputFile file);

  /// Works out the topic's partitions. Call it before `traits` and `open`. Calls after the first do nothing.
  void discover_partitions(const TextRules* rules);

  [[nodiscard]] Traits traits() const override;
  std::unique_ptr<Reader> open(const ReadRequest& request) override;

 private:
  struct Source {
    FileSpec spec;
    InputFile file;
    std::optional<RecordsFile> records;
  };
  struct Partition {
    Source* source = nullptr;
    std::int32_t within_file = 0;
    bool opened = false;
  };

  std::deque<Source> sources_;
  std::vector<Partition> partitions_;
  std::optional<Form> form_;
};

}  // namespace millrace::detail::files
