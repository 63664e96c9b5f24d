// Two parts of a window's store hold the runs:
//
//   'U'  the directory. Key: a pane's span (pane_key.hpp), then the run's id, sortable; marks: the run's size in bytes
//   'B'  blocks. Key: the run's key in 'U', then the last record key in the block; object: a string of items in key
//        order, each of which is a record's key as bytes and its stored accumulator as bytes
#include <millrace/engine/operators/windows/run_cursor.hpp>

#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/windows/pane_key.hpp>

namespace millrace::detail {

RunDirectory read_run_directory(const PartReader& directory) {
  RunDirectory runs;
  for (PartReader::Cursor cursor = directory.scan(""); cursor.valid(); cursor.next()) {
    const Run run{pane_key::span(cursor.key()), wire::get_sortable(cursor.key(), pane_key::head_size)};
    runs[run] = StoredValue(cursor.value()).marks[0];
  }
  return runs;
}

std::string Run::key() const {
  std::string key = pane_key::make(pane);
  wire::append_sortable(id, key);
  return key;
}

RunCursor::RunCursor(const PartReader& blocks, const Run& run, std::string_view from)
    : blocks_(blocks.scan(run.key(), from)) {
  load_block();
  while (valid() && key() < from) next();
}

void RunCursor::next() {
  item_at_ = next_at_;
  if (valid()) return read_item();
  passed_blocks_.emplace_back(blocks_.key());
  blocks_.next();
  load_block();
}

void RunCursor::load_block() {
  item_at_ = 0;
  block_.clear();
  if (!blocks_.valid()) return;
  read_stored(type_of<std::string>(), StoredValue(blocks_.value()).object, &block_);
  read_item();
}

void RunCursor::read_item() {
  wire::Reader reader(std::string_view(block_).substr(item_at_));
  const std::string_view key = reader.bytes();
  const std::string_view accumulator = reader.bytes();
  key_at_ = key.data() - block_.data();
  key_size_ = key.size();
  accumulator_at_ = accumulator.data() - block_.data();
  next_at_ = accumulator_at_ + accumulator.size();
}

}  // namespace millrace::detail
