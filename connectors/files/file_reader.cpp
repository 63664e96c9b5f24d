#include <millrace/connectors/files/file_reader.hpp>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace::detail::files {

std::string line_of(std::string_view file, std::int64_t line) { return fmt::format("{}, line {}", file, line); }

Batch FileReader::read(std::size_t most) {
  // Limits the reads of one call, so that the caller regains control even in a long stretch without records.
  int fills_left = 512;
  records_.clear();
  memory_.clear();
  Lines::Step step = Lines::Step::line;
  while (records_.size() < most && step != Lines::Step::ended) {
    step = parse_next();
    if (next_offset_ <= first_offset_) records_.clear();
    if (step != Lines::Step::starved) continue;
    // Filling moves the bytes that the records point to.
    if (!records_.empty() || fills_left-- == 0 || !lines_.fill()) break;
    memory_.clear();
  }
  return {.records = records_,
          .position = std::max(next_offset_, first_offset_),
          .state = step == Lines::Step::ended ? Batch::State::ended : Batch::State::behind};
}

std::string FileReader::locate(const RawRecord& record) const { return line_of(file().name(), record.line); }

RawRecord& FileReader::add() {
  RawRecord& record = records_.emplace_back(next_offset_++);
  record.line = lines_.number();
  return record;
}

void FileReader::add_damage(std::string_view text, std::string_view cause) {
  RawRecord& record = add();
  record.value = text;
  record.damage = memory_.keep(cause);
}

void FileReader::add_too_long() {
  add().damage = memory_.keep(fmt::format(
      "the record is larger than the limit of {} MiB; each record needs a line of its own", max_record_bytes >> 20));
}

}  // namespace millrace::detail::files
