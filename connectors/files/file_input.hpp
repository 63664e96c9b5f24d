#pragma once

#include <deque>
#include <optional>
#include <vector>

#include <millrace/connectors/files/records_file.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::files {

/// An input topic whose partitions are files, or parts of `records:` files.
class FileInput final : public InputTopic {
 public:
  /// Throws `SetupError` if the file cannot be read together with the earlier ones.
  void add(const FileSpec& spec, InputFile file);

  /// Learns the partitions. Call it before `traits` and `open`; only its first call does anything.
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
