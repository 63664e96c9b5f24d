// A record in the spool, in the terms of codec/binary/wire.hpp:
//
//   line       signed
//   damage     bytes
//   key        optional bytes
//   value      optional bytes
//   timestamp  optional signed
//   headers    a varint count, then for each a name (bytes) and a value (optional bytes)
//
// An optional is a byte, 0 or 1, and after a 1 its content.

#include <millrace/connectors/files/records_file.hpp>

#include <fmt/format.h>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

void append_optional(std::optional<std::string_view> bytes, std::string& out) {
  out.push_back(bytes ? 1 : 0);
  if (bytes) wire::append_bytes(*bytes, out);
}

std::optional<std::string_view> read_optional(wire::Reader& in) {
  return in.byte() != 0 ? std::optional(in.bytes()) : std::nullopt;
}

void append_record(const RawRecord& record, std::string& out) {
  wire::append_signed(record.line, out);
  wire::append_bytes(record.damage, out);
  append_optional(record.key, out);
  append_optional(record.value, out);
  out.push_back(record.timestamp ? 1 : 0);
  if (record.timestamp) wire::append_signed(millis(*record.timestamp), out);
  wire::append_varint(record.headers.size(), out);
  for (const Header& header : record.headers) {
    wire::append_bytes(header.name, out);
    append_optional(header.value, out);
  }
}

RawRecord read_record(std::int64_t offset, wire::Reader& in, BatchMemory& memory) {
  RawRecord record(offset);
  record.line = in.signed_varint();
  record.damage = in.bytes();
  record.key = read_optional(in);
  record.value = read_optional(in);
  if (in.byte() != 0) record.timestamp = time_at(in.signed_varint());
  if (const std::size_t count = in.varint(); count > 0) {
    const std::span<Header> headers = memory.allocate<Header>(count);
    for (Header& header : headers) std::construct_at(&header, Header{.name = in.bytes(), .value = read_optional(in)});
    record.headers = Headers(headers);
  }
  return record;
}

class SpooledReader final : public Reader {
 public:
  SpooledReader(const Spool& spool, std::size_t partition, std::string name, std::int64_t first_offset)
      : cursor_(spool, partition),
        name_(std::move(name)),
        size_(spool.bytes_in(partition)),
        first_offset_(first_offset) {}

  Batch read(std::size_t most) override {
    records_.clear();
    memory_.clear();
    if (block_.done()) {
      block_ = wire::Reader(cursor_.next());
      loaded_ += std::ssize(block_.rest());
    }
    while (records_.size() < most && !block_.done()) {
      const RawRecord record = read_record(next_offset_++, block_, memory_);
      if (record.offset >= first_offset_) records_.push_back(record);
    }
    return {.records = records_,
            .position = std::max(next_offset_, first_offset_),
            .state = done() == size_ ? Batch::State::ended : Batch::State::behind};
  }

  [[nodiscard]] std::string locate(const RawRecord& record) const override { return line_of(name_, record.line); }

  [[nodiscard]] std::optional<double> progress() const override {
    return size_ == 0 ? 1.0 : static_cast<double>(done()) / static_cast<double>(size_);
  }

 private:
  [[nodiscard]] std::int64_t done() const { return loaded_ - std::ssize(block_.rest()); }

  Spool::Cursor cursor_;
  std::string name_;
  std::int64_t size_;
  std::int64_t first_offset_;
  std::int64_t next_offset_ = 0;
  std::int64_t loaded_ = 0;
  wire::Reader block_{{}};
  BatchMemory memory_;
  std::vector<RawRecord> records_;
};

/// Returns a batch that was read ahead, and then the rest of the file.
class ResumedReader final : public Reader {
 public:
  ResumedReader(Batch first, std::unique_ptr<Reader> rest) : first_(std::move(first)), rest_(std::move(rest)) {}

  Batch read(std::size_t most) override {
    if (first_.records.empty()) return rest_->read(most);
    // Even a read of zero records from `rest_` would free the memory that the first batch points to.
    if (most == 0) return {.position = first_.records.front().offset, .state = Batch::State::behind};
    return std::exchange(first_, {});
  }
  [[nodiscard]] std::string locate(const RawRecord& record) const override { return rest_->locate(record); }
  [[nodiscard]] std::optional<double> progress() const override { return rest_->progress(); }

 private:
  Batch first_;
  std::unique_ptr<Reader> rest_;
};

/// Returns a batch of one record, or an empty batch at the end of the file.
Batch wait_for_record(RecordsReader& reader) {
  for (;;) {
    const Batch batch = reader.read(1);
    if (!batch.records.empty() || batch.state == Batch::State::ended) return batch;
    if (reader.file().interrupted()) throw Error(fmt::format("interrupted while reading {}", reader.file().name()));
  }
}

bool names_several_partitions(RecordsReader& reader) {
  while (!wait_for_record(reader).records.empty()) {
    if (reader.named_partition() > 0) return true;
  }
  return false;
}

}  // namespace

RecordsFile::RecordsFile(InputFile file, const TextRules* rules, std::optional<Spool>& spool)
    : spec_(file.spec()), rules_(rules), reader_(std::make_unique<RecordsReader>(std::move(file), rules)) {
  first_ = wait_for_record(*reader_);
  if (first_.records.empty() && reader_->other_topic()) {
    throw Error(fmt::format(
        "{0} has no line of topic {1}, only lines of other topics, such as {2:?}. To read those as {1}, remove their "
        "topic with `jq -c 'del(.topic)'`. If {1} is meant to be empty, pass --input {1}=/dev/null",
        spec_.name, spec_.topic, *reader_->other_topic()));
  }
  if (!first_.records.empty()) form_ = reader_->form();
  bool several = reader_->named_partition().has_value();
  if (reader_->file().is_regular()) {
    RecordsReader scanner{InputFile(spec_), rules};
    several = names_several_partitions(scanner);
  }
  if (several && !first_.records.empty()) split_into(spool ? *spool : spool.emplace());
  reader_->expect_one_partition();
  if (spool_ != nullptr || reader_->file().is_regular()) reader_.reset();
}

void RecordsFile::split_into(Spool& spool) {
  spool_ = &spool;
  first_in_spool_ = spool.partitions();
  std::string entry;
  for (; !first_.records.empty(); first_ = wait_for_record(*reader_)) {
    entry.clear();
    append_record(first_.records.front(), entry);
    spool.append(first_in_spool_ + reader_->named_partition().value_or(0), entry);
  }
  spool.seal();
  partitions_ = static_cast<std::int32_t>(spool.partitions() - first_in_spool_);
}

std::unique_ptr<Reader> RecordsFile::open(std::int32_t partition, std::int64_t offset) {
  if (spool_ != nullptr)
    return std::make_unique<SpooledReader>(*spool_, first_in_spool_ + partition, spec_.name, offset);
  const Batch first = reader_ && offset == 0 ? first_ : Batch();
  if (!reader_) reader_ = std::make_unique<RecordsReader>(InputFile(spec_), rules_);
  reader_->start_at(offset);
  return std::make_unique<ResumedReader>(first, std::move(reader_));
}

}  // namespace millrace::detail::files
