#pragma once

#include <vector>

#include <millrace/connectors/files/lines.hpp>
#include <millrace/core/batch_memory.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::files {

/// Formats a place for a message, as in `orders.csv, line 19`.
[[nodiscard]] std::string line_of(std::string_view file, std::int64_t line);

/// The readers of all text formats need the same batching, offsets and waiting for pipes. This base class provides
/// them, so that a format only has to say how lines become a record.
class FileReader : public Reader {
 public:
  /// Waits for a pipe only while there is no record to return. Returns an empty batch on a signal, or after 100 ms.
  Batch read(std::size_t most) override;
  [[nodiscard]] std::string locate(const RawRecord& record) const override;
  [[nodiscard]] std::optional<double> progress() const override { return lines_.progress(); }
  [[nodiscard]] const InputFile& file() const { return lines_.file(); }

  /// Records before this offset are skipped.
  void start_at(std::int64_t offset) { first_offset_ = offset; }

 protected:
  explicit FileReader(InputFile file) : lines_(std::move(file)) {}

  /// Takes one step through `lines()`, and adds at most one record. After it returns `starved`, it is called again with
  /// more input.
  virtual Lines::Step parse_next() = 0;

  /// Adds a record that starts on the first held line. The reference is valid until the next record is added.
  RawRecord& add();
  void add_damage(std::string_view text, std::string_view cause);
  void add_too_long();

  Lines& lines() { return lines_; }
  BatchMemory& memory() { return memory_; }

 private:
  Lines lines_;
  BatchMemory memory_;
  std::vector<RawRecord> records_;
  std::int64_t next_offset_ = 0;
  std::int64_t first_offset_ = 0;
};

}  // namespace millrace::detail::files
