#pragma once

#include <span>
#include <string>
#include <vector>

#include <millrace/app/correction/row_table.hpp>

namespace millrace::detail {

/// `reprocess` and the removal of orphans treat a topic, a read model and a store's retained results alike: as rows
/// that can be listed and then corrected, while workers go on writing. All members throw `Error`.
class KeyedOutput {
 public:
  virtual ~KeyedOutput() = default;

  /// Returns a name for messages, such as `topic 'totals'`.
  [[nodiscard]] virtual std::string name() const = 0;
  /// Says why the rows cannot be corrected. It is empty if they can.
  [[nodiscard]] virtual std::string obstacle() { return {}; }
  /// Returns the row's key as a person would write it.
  [[nodiscard]] virtual std::string key_text(const OutputRow& row) const { return row.id; }

  /// Puts the present rows into `held`.
  virtual void list(RowTable& held) = 0;
  /// Corrects rows that `list` has found or missed. A row that a worker has written since then is left as it is.
  virtual void correct(std::span<const RowCorrection> corrections) = 0;
};

/// Passes corrections to an output in batches of a bounded size.
class CorrectionBatches {
 public:
  explicit CorrectionBatches(KeyedOutput& output) : output_(output) {}

  void add(RowCorrection correction) {
    for (const auto* row : {&correction.held, &correction.wanted})
      bytes_ += *row ? (*row)->id.size() + (*row)->content.size() + (*row)->encoded.size() : 0;
    batch_.push_back(std::move(correction));
    if (batch_.size() == most_rows || bytes_ > most_bytes) flush();
  }

  /// Call this after the last correction.
  void flush() {
    if (!batch_.empty()) output_.correct(batch_);
    batch_.clear();
    bytes_ = 0;
  }

 private:
  static constexpr std::size_t most_rows = 5000;
  static constexpr std::size_t most_bytes = std::size_t{4} << 20;

  KeyedOutput& output_;
  std::vector<RowCorrection> batch_;
  std::size_t bytes_ = 0;
};

}  // namespace millrace::detail
