#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include <millrace/engine/operators/windows/pane_key.hpp>
#include <millrace/engine/operators/windows/run_cursor.hpp>
#include <millrace/state/store.hpp>

namespace millrace::detail {

/// Passes over the keys of one pane in order, either among the store's entries or in one of the pane's runs.
class PaneCursor {
 public:
  PaneCursor(Span span, Store::Cursor entries) : pane(span), entries_(std::move(entries)) {}
  PaneCursor(Span span, RunCursor run) : pane(span), run_(std::move(run)) {}

  /// Exactly one of these two is not null while the cursor is valid.
  [[nodiscard]] Entry* entry() const { return entries_ ? entries_->entry() : nullptr; }
  [[nodiscard]] const RunCursor* run() const { return run_ ? &*run_ : nullptr; }

  [[nodiscard]] bool valid() const { return run_ ? run_->valid() : entries_->entry() != nullptr; }
  [[nodiscard]] std::string_view key() const {
    return run_ ? run_->key() : pane_key::record_key(entries_->entry()->key());
  }
  void next() { run_ ? run_->next() : entries_->next(); }

  Span pane;
  /// No later window needs the accumulator at the cursor.
  bool spent = false;

 private:
  std::optional<Store::Cursor> entries_;
  std::optional<RunCursor> run_;
};

}  // namespace millrace::detail
