#pragma once

#include <deque>
#include <functional>
#include <memory>

#include <millrace/engine/source/decode_pool.hpp>
#include <millrace/engine/source/record_decoder.hpp>

namespace millrace::detail {

/// Gives a file's batches, and its faults, in the order of its own reader, but has read and decoded them beforehand.
/// One thread at a time reads a batch and copies it, and then decodes it while another reads the next. The worker
/// does the same rather than wait.
class ReadAhead final : public Reader, private DecodePool::Job {
 public:
  using MakeDecoder = std::function<RecordDecoder(std::size_t places)>;

  /// The reader must allow `locate` during a `read`, and share nothing that changes with any other.
  ReadAhead(DecodePool& decode_pool, std::unique_ptr<Reader> reader, std::size_t batch_records,
            MakeDecoder make_decoder);
  ~ReadAhead() override;

  /// It gives up to `batch_records`, whatever is asked for, and must not be called after the end.
  Batch read(std::size_t most) override;
  [[nodiscard]] std::string locate(const RawRecord& record) const override { return reader_->locate(record); }
  [[nodiscard]] std::optional<double> progress() const override { return progress_; }

  /// Gives or throws what came of decoding a record of the last batch.
  void take(const RawRecord& raw, Decoder::Decoded& decoded) const;

 private:
  struct Slot;

  bool help(DecodePool::Lock& lock) noexcept override;
  void prepare_batch(DecodePool::Lock& lock) noexcept;

  DecodePool& decode_pool_;
  std::unique_ptr<Reader> reader_;
  std::size_t batch_records_;
  MakeDecoder make_decoder_;
  /// The worker's alone.
  std::unique_ptr<Slot> current_;
  std::optional<double> progress_;

  // Under the helpers' lock.
  std::deque<std::unique_ptr<Slot>> upcoming_;
  std::vector<std::unique_ptr<Slot>> spare_;
  bool reading_ = false;
  bool ended_ = false;
};

}  // namespace millrace::detail
