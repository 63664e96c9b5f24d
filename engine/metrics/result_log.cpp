#include <millrace/engine/metrics/result_log.hpp>

#include <algorithm>
#include <random>

#include <millrace/codec/binary/wire.hpp>

namespace millrace::detail {
namespace {

void append_start_of(std::string_view text, std::string& out) {
  if (text.size() <= ResultLog::longest_text) return wire::append_bytes(text, out);
  wire::append_bytes(std::string(text.substr(0, ResultLog::longest_text)) + "...", out);
}

}  // namespace

ResultLog::ResultLog(std::size_t most_bytes) : chunk_bytes_(most_bytes / most_chunks), id_(std::random_device()()) {}

void ResultLog::add(Time time, std::string_view key, std::optional<std::string_view> value) {
  if (chunks_.back().size() >= chunk_bytes_) {
    chunks_.emplace_back();
    if (chunks_.size() > most_chunks) {
      chunks_.back().swap(chunks_.front());
      chunks_.back().clear();
      chunks_.pop_front();
      ++dropped_chunks_;
    }
  }
  std::string& chunk = chunks_.back();
  wire::append_signed(millis(time), chunk);
  append_start_of(key, chunk);
  chunk.push_back(value ? 1 : 0);
  append_start_of(value.value_or(""), chunk);
  ++total_;
}

void ResultLog::commit() { committed_ = {total_, dropped_chunks_ + chunks_.size() - 1, chunks_.back().size()}; }

void ResultLog::roll_back() {
  if (!committed_) return;
  const bool has_committed_rows = committed_->chunk >= dropped_chunks_;
  chunks_.resize(has_committed_rows ? committed_->chunk - dropped_chunks_ + 1 : 1);
  chunks_.back().resize(has_committed_rows ? committed_->bytes : 0);
  total_ = committed_->total;
  commit();
}

RecentResults ResultLog::report(const std::string& topic) const {
  RecentResults report{.topic = topic, .log = id_, .total = committed_ ? committed_->total : total_};
  for (const std::string& chunk : chunks_) {
    for (wire::Reader reader(chunk); !reader.done();) {
      auto& [time, key, value] = report.rows.emplace_back();
      if (const Time stamp = time_at(reader.signed_varint()); within_limit(stamp)) time = millis(stamp);
      key = reader.bytes();
      const bool has_value = reader.varint() != 0;
      if (const std::string_view text = reader.bytes(); has_value) value = text;
    }
  }
  report.rows.resize(report.rows.size() - std::min<std::size_t>(report.rows.size(), total_ - report.total));
  return report;
}

}  // namespace millrace::detail
