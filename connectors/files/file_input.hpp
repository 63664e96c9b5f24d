#pragma once

#include <deque>
#include <optional>
#include <vector>

#include <millrace/connectors/files/records_file.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::files {

/// The engine reads topics, but a replay is given files. This class presents the files of one topic as its partitions.
/// A `records:` file may hold several partitions. A regular file is open only while it has a reader.
class FileInput final : public InputTopic {
 public:
  /// The rules must outlive it. `memory` is the most that the readers of Parquet files may take.
  FileInput(const TextRules& rules, std::size_t memory) : rules_(rules), memory_(memory) {}

  /// Throws `SetupError` if the file cannot be opened.
  void add(FileSpec spec);

  /// Works out the topic's partitions. Call it before `traits` and `open`. Calls after the first do nothing. Throws
  /// `SetupError` if the files' formats cannot be mixed.
  void discover_partitions();

  [[nodiscard]] Traits traits() const override;
  std::unique_ptr<Reader> open(const ReadRequest& request) override;

 private:
  struct Source {
    FileSpec spec;
    /// Only a pipe is kept open, until it gets its reader.
    std::optional<InputFile> pipe;
    bool is_regular = false;
    std::optional<RecordsFile> records;

    InputFile take() { return pipe ? *std::exchange(pipe, std::nullopt) : InputFile(spec); }
  };
  struct Partition {
    Source* source = nullptr;
    std::int32_t within_file = 0;
    bool opened = false;
  };

  void note_form(const Source& source);

  const TextRules& rules_;
  std::size_t memory_;
  std::optional<Spool> spool_;
  std::deque<Source> sources_;
  std::vector<Partition> partitions_;
  bool are_all_regular_ = true;
  std::optional<Form> form_;
};

}  // namespace millrace::detail::files
