#include <millrace/connectors/files/lines.hpp>

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

// Large enough to make the system call cheap, and small enough to be decoded from the processor's cache.
constexpr std::size_t read_bytes = std::size_t{128} << 10;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace

Lines::Step Lines::extend() {
  if (!is_text_) return Step::starved;
  if (next_.after_cr && next_.at < end_) {
    if (buffer_[next_.at] == '\n') ++next_.at;
    next_.after_cr = false;
    if (held_count() == 0) release();
  }
  const std::size_t found = find_break();
  if (in_long_line_) {
    in_long_line_ = found == end_;
    next_.at = found;
    if (!in_long_line_) pass_break(found);
    release();
    if (!in_long_line_) return extend();
    return at_end_ ? Step::ended : Step::starved;
  }
  if (found - start_.at > max_record_bytes && view(start_.at, found).size() > max_record_bytes) {
    in_long_line_ = held_count() == 0;
    return Step::too_long;
  }
  if (found == end_ && !at_end_) return Step::starved;
  if (next_.at == end_) return Step::ended;
  last_start_ = next_.at;
  held_end_ = found;
  pass_break(found);
  return Step::line;
}

void Lines::release() {
  start_ = next_;
  last_start_ = held_end_ = start_.at;
}

void Lines::release_to(const char* place) {
  const char* const from = buffer_.data() + start_.at;
  const bool ends_crlf = start_.after_cr && from != place && *from == '\n';
  start_ = {.at = static_cast<std::size_t>(place - buffer_.data()),
            .line = start_.line + std::count(from, place, '\n') - (ends_crlf ? 1 : 0),
            .after_cr = start_.after_cr && from == place};
  put_back();
}

void Lines::put_back() {
  next_ = start_;
  next_lf_ = next_cr_ = last_start_ = held_end_ = start_.at;
}

std::size_t Lines::find_break() {
  const std::string_view all(buffer_.data(), end_);
  next_lf_ = std::min(all.find('\n', std::max(next_lf_, next_.at)), end_);
  next_cr_ = std::min(all.find('\r', std::max(next_cr_, next_.at)), end_);
  return std::min(next_lf_, next_cr_);
}

void Lines::pass_break(std::size_t at) {
  next_ = {.at = std::min(at + 1, end_), .line = next_.line + 1, .after_cr = at < end_ && buffer_[at] == '\r'};
}

std::string_view Lines::view(std::size_t from, std::size_t to) const {
  std::string_view text(buffer_.data() + from, to - from);
  while (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  return text;
}

bool Lines::fill() {
  if (const std::size_t shift = start_.at; shift > 0) {
    std::memmove(buffer_.data(), buffer_.data() + shift, end_ - shift);
    for (std::size_t* each : {&end_, &start_.at, &next_.at, &last_start_, &held_end_, &next_lf_, &next_cr_}) {
      *each -= std::min(*each, shift);
    }
  }
  if (buffer_.size() < end_ + read_bytes / 2 + padding) buffer_.resize(end_ + read_bytes + padding);
  const auto count = file_.read({buffer_.data() + end_, std::min(read_bytes, buffer_.size() - padding - end_)});
  if (!count) return false;
  end_ += *count;
  at_end_ = *count == 0;
  if (!is_text_ && (end_ >= 4 || at_end_)) {
    refuse_unless_text();
    is_text_ = true;
  }
  return true;
}

// With --on-bad-record skip, or a source of plain text, such a file would otherwise pass as nonsense.
void Lines::refuse_unless_text() const {
  const auto is_not_text = [](unsigned char byte) { return byte < '\t' || byte >= 0xF8; };
  if (std::none_of(buffer_.data(), buffer_.data() + std::min<std::size_t>(end_, 8), is_not_text)) return;
  throw Error(
      fmt::format("{} is not UTF-8 text. If it is other text, {}. If it is gzip, zstd, Avro or Parquet, its name must "
                  "end in .gz, .zst, .avro or .parquet. Unpack a zip archive, and save a workbook as CSV",
                  file_.name(), encoding_advice));
}

}  // namespace millrace::detail::files
