#include <millrace/engine/source/read_ahead.hpp>

#include <algorithm>
#include <bit>

#include <millrace/core/batch_memory.hpp>

namespace millrace::detail {

struct ReadAhead::Slot {
  struct Outcome {
    Decoder::Decoded decoded;
    std::exception_ptr fault;
  };

  void fill(Reader& reader, std::size_t most) {
    batch = reader.read(most);
    progress = reader.progress();
    memory.clear();
    bytes = 0;
    records.assign(batch.records.begin(), batch.records.end());
    for (RawRecord& record : records) copy_views(record);
    batch.records = records;
  }

  void copy_views(RawRecord& record) {
    bytes += sizeof(record) + record.value.value_or("").size();
    if (record.key) record.key = memory.keep(*record.key);
    const std::string_view line = record.value.value_or("");
    if (record.value) record.value = memory.keep(*record.value);
    if (!record.damage.empty()) record.damage = memory.keep(record.damage);
    if (!record.headers.empty()) record.headers = memory.keep_headers(record.headers.all());
    if (record.row != nullptr) {
      const std::span<std::string_view> cells = memory.keep(record.row->cells);
      for (std::string_view& cell : cells) {
        // Most cells are parts of the line, which has been copied.
        const std::uintptr_t at =
            std::bit_cast<std::uintptr_t>(cell.data()) - std::bit_cast<std::uintptr_t>(line.data());
        cell = at < line.size() ? std::string_view(record.value->data() + at, cell.size()) : memory.keep(cell);
      }
      record.row = std::construct_at(memory.allocate<CsvRow>(1).data(), CsvRow{record.row->columns, cells});
    }
  }

  void decode() {
    outcomes.assign(records.size(), {});
    for (std::size_t place = 0; place < records.size(); ++place) {
      try {
        decoder->decode(records[place], place, outcomes[place].decoded);
      } catch (...) {
        outcomes[place].fault = std::current_exception();
      }
    }
  }

  Batch batch;
  std::optional<double> progress;
  /// Set if reading failed, in which case there is no batch.
  std::exception_ptr fault;
  std::vector<RawRecord> records;
  BatchMemory memory;
  std::size_t bytes = 0;
  std::optional<RecordDecoder> decoder;
  std::vector<Outcome> outcomes;
  bool ready = false;
};

ReadAhead::ReadAhead(DecodePool& decode_pool, std::unique_ptr<Reader> reader, std::size_t batch_records,
                     MakeDecoder make_decoder)
    : decode_pool_(decode_pool),
      reader_(std::move(reader)),
      batch_records_(batch_records),
      make_decoder_(std::move(make_decoder)),
      progress_(reader_->progress()) {
  const DecodePool::Lock lock = decode_pool_.lock();
  decode_pool_.add(*this);
}

ReadAhead::~ReadAhead() {
  DecodePool::Lock lock = decode_pool_.lock();
  decode_pool_.remove(*this);
  while (!std::ranges::all_of(upcoming_, &Slot::ready)) decode_pool_.await_change(lock);
  for (const auto& slot : upcoming_) decode_pool_.release(slot->bytes);
}

Batch ReadAhead::read(std::size_t /*most*/) {
  DecodePool::Lock lock = decode_pool_.lock();
  if (current_ && !ended_) spare_.push_back(std::move(current_));
  // Prepare a batch before the queue runs out, to avoid waiting later for one that another thread is decoding. Do so
  // only for a file, which is the only input that reports progress: a read of a pipe may block, and would hold up the
  // batches that are ready.
  if (upcoming_.size() < decode_pool_.max_ahead() / 2 && progress_) help(lock);
  while (upcoming_.empty() || !upcoming_.front()->ready) {
    if (upcoming_.empty()) {
      prepare_batch(lock);
    } else if (!help(lock)) {
      decode_pool_.await_change(lock);
    }
  }
  current_ = std::move(upcoming_.front());
  upcoming_.pop_front();
  decode_pool_.release(current_->bytes);
  // Wake the pool only when the queue is half empty, so that a thread that is far ahead wakes once for several batches.
  if (upcoming_.size() <= decode_pool_.max_ahead() / 2) decode_pool_.announce_change();
  if (current_->fault) std::rethrow_exception(current_->fault);
  progress_ = current_->progress;
  return current_->batch;
}

void ReadAhead::take(const RawRecord& raw, Decoder::Decoded& decoded) const {
  const Slot::Outcome& outcome = current_->outcomes[&raw - current_->records.data()];
  if (outcome.fault) std::rethrow_exception(outcome.fault);
  decoded = outcome.decoded;
}

bool ReadAhead::help(DecodePool::Lock& lock) noexcept {
  if (reading_ || ended_ || upcoming_.size() >= decode_pool_.max_ahead() || !decode_pool_.has_room()) return false;
  prepare_batch(lock);
  return true;
}

void ReadAhead::prepare_batch(DecodePool::Lock& lock) noexcept {
  if (spare_.empty()) spare_.push_back(std::make_unique<Slot>());
  Slot& slot = *upcoming_.emplace_back(std::move(spare_.back()));
  spare_.pop_back();
  slot.ready = false;
  reading_ = true;

  lock.unlock();
  try {
    if (!slot.decoder) slot.decoder = make_decoder_(batch_records_);
    slot.fill(*reader_, batch_records_);
  } catch (...) {
    slot.fault = std::current_exception();
  }
  lock.lock();
  reading_ = false;
  ended_ = slot.fault || slot.batch.state == Batch::State::ended;
  if (ended_) spare_.clear();
  decode_pool_.hold(slot.bytes);
  decode_pool_.announce_change();

  lock.unlock();
  if (!slot.fault) slot.decode();
  lock.lock();
  slot.ready = true;
  decode_pool_.announce_change();
}

}  // namespace millrace::detail
