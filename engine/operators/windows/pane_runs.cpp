#include <millrace/engine/operators/windows/pane_runs.hpp>

#include <algorithm>
#include <map>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/engine/operators/segments/block_settings.hpp>
#include <millrace/engine/operators/segments/key_merge.hpp>
#include <millrace/engine/operators/windows/pane_key.hpp>
#include <millrace/state/sorted_changes.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

// This many runs of one size class are merged into a run of the next class.
constexpr std::int64_t runs_in_merge = 8;
// Each item that is written allows this many to be merged, which is enough for runs of any size.
constexpr std::size_t merges_for_each_item = 8;
// One step of a merge ends once it has written this many blocks.
constexpr std::size_t most_blocks_in_step = 64;

}  // namespace

/// Appends items, in key order, to the end of a run.
class PaneRuns::Writer {
 public:
  Writer(PaneRuns& owner, const Run& run) : owner_(owner), run_(run), block_key_(run.key()) {}

  [[nodiscard]] Span pane() const { return run_.pane; }
  [[nodiscard]] bool has_written(std::size_t blocks) const {
    return std::cmp_greater(bytes_, blocks * owner_.block_bytes_);
  }

  void add(std::string_view key, std::string_view accumulator) {
    wire::append_bytes(key, block_);
    last_key_ = {block_.size() - key.size(), key.size()};
    wire::append_bytes(accumulator, block_);
    if (block_.size() >= owner_.block_bytes_) end_block();
  }

  void finish() {
    if (!block_.empty()) end_block();
    if (bytes_ > 0) owner_.resize(run_, bytes_);
  }

 private:
  void end_block() {
    block_key_.resize(pane_key::head_size + wire::sortable_size);
    owner_.blocks_.put(block_key_.append(block_, last_key_.first, last_key_.second)).as<std::string>() = block_;
    bytes_ += std::ssize(block_);
    block_.clear();
  }

  PaneRuns& owner_;
  Run run_;
  std::string block_key_;
  std::string block_;
  /// The position and the size of the last key in `block_`.
  std::pair<std::size_t, std::size_t> last_key_;
  std::int64_t bytes_ = 0;
};

PaneRuns::PaneRuns(TaskContext& context, const std::string& name, const Aggregator& aggregator, Store::Keep keep)
    : aggregator_(aggregator),
      budget_(context.state.budget()),
      block_bytes_(context.environment.settings.operators.of<BlockSettings>().block_bytes),
      blocks_(context.state.open(name, Run::blocks_part, object_type<std::string>(), keep)),
      directory_(context.state.open(name, Run::directory_part, object_type<std::monostate>())),
      runs_(read_run_directory(PartReader(directory_))),
      sum_(aggregator),
      part_(aggregator) {
  for (const auto& [run, bytes] : runs_) {
    next_id_ = std::max(next_id_, run.id + 1);
    new_panes_.push_back(run.pane);
    crowded_.insert({run.pane});
    // Otherwise an operator that is often made anew, as after each dead letter, would never get to merge.
    credit_ += block_bytes_ / 16;
  }
}

Entry& PaneRuns::update(const HashedKey& key) {
  if (!buffer_) buffer_.emplace(aggregator_, budget_);
  Entry* entry = buffer_->find(key);
  if (entry == nullptr) {
    entry = buffered_.emplace_back(&buffer_->insert(key.bytes));
    first_buffered_ = std::min(first_buffered_, pane_key::span(key.bytes).first);
  }
  buffer_->will_change(*entry);
  return *entry;
}

void PaneRuns::flush() {
  if (buffered_.empty()) return;
  Changes items;
  for (Entry* entry : std::exchange(buffered_, {})) {
    stored_.clear();
    append_stored(aggregator_.layout(), entry->object(), stored_);
    items.add(entry->key(), stored_);
  }
  buffer_.reset();
  first_buffered_ = Grid::above_all;
  // The second term lets a trickle of tiny runs pay for their merges.
  credit_ += merges_for_each_item * items.size() + block_bytes_ / 16;

  std::optional<Writer> writer;
  SortedChanges(items).for_each([&](std::string_view key, std::optional<std::string_view> accumulator) {
    const Span pane = pane_key::span(key);
    if (!writer || writer->pane() != pane) {
      if (writer) writer->finish();
      writer.emplace(*this, Run{pane, next_id_++});
      new_panes_.push_back(pane);
    }
    writer->add(pane_key::record_key(key), *accumulator);
  });
  writer->finish();
}

void PaneRuns::resize(const Run& run, std::int64_t more_bytes) {
  directory_.put(run.key()).marks[0] = runs_[run] += more_bytes;
  if (std::ranges::distance(runs_of(runs_, run.pane)) >= runs_in_merge) crowded_.insert({run.pane});
}

void PaneRuns::remove(const Run& run) {
  directory_.erase(run.key());
  runs_.erase(run);
}

// No other cursor is within this run, so erasing its blocks disturbs none.
void PaneRuns::erase_passed(const RunCursor& cursor) {
  if (cursor.valid()) blocks_.put(cursor.block_key()).as<std::string>() = cursor.rest_of_block();
  for (const std::string& key : cursor.passed_blocks()) blocks_.erase(key);
}

void PaneRuns::erase(Span pane) {
  if (merge_ && merge_->output.pane == pane) merge_.reset();
  crowded_.erase({pane});
  while (!runs_of(runs_, pane).empty()) remove(Run(runs_of(runs_, pane).front().first));
}

void PaneRuns::merge_some() {
  if (credit_ < block_bytes_ / 4) return;
  if (!merge_) merge_ = choose_merge();
  // A step opens all its runs, so it has a cost even if it merges few items.
  credit_ -= merge_ ? std::min(credit_, merge_step(std::min(credit_, 2 * block_bytes_)) + block_bytes_ / 16) : credit_;
}

// Chooses the smallest runs of which a pane has enough.
std::optional<PaneRuns::Merge> PaneRuns::choose_merge() {
  for (; !crowded_.empty(); crowded_.erase(crowded_.begin())) {
    const Span pane = crowded_.begin()->pane;
    std::map<int, std::vector<Run>> classes;
    for (const auto& [run, bytes] : runs_of(runs_, pane)) {
      int size_class = 0;
      for (auto limit = static_cast<std::int64_t>(4 * block_bytes_); bytes > limit; limit *= runs_in_merge)
        ++size_class;
      classes[size_class].push_back(run);
    }
    for (auto& [size_class, runs] : classes) {
      if (std::ssize(runs) >= runs_in_merge) return Merge{{pane, next_id_++}, std::move(runs)};
    }
  }
  return std::nullopt;
}

// Returns the number of items that it has merged.
std::size_t PaneRuns::merge_step(std::size_t most_items) {
  std::vector<RunCursor> cursors;
  cursors.reserve(merge_->inputs.size());
  for (const Run& input : merge_->inputs) cursors.push_back(read(input, merge_->from));

  Writer writer(*this, merge_->output);
  KeyMerge<RunCursor> keys(cursors);
  std::size_t items = 0;
  for (; keys.valid() && items < most_items && !writer.has_written(most_blocks_in_step); keys.next()) {
    writer.add(keys.key(), merged(keys.cursors()));
    items += keys.cursors().size();
  }
  writer.finish();

  for (const RunCursor& cursor : cursors) erase_passed(cursor);
  if (!keys.valid()) {
    for (const Run& input : merge_->inputs) remove(input);
    merge_.reset();
  } else {
    merge_->from = keys.key();
  }
  return items;
}

// Returns the stored form of the sum of the cursors' accumulators.
std::string_view PaneRuns::merged(std::span<RunCursor* const> cursors) {
  if (cursors.size() == 1) return cursors.front()->accumulator();
  sum_.reset();
  for (const RunCursor* cursor : cursors) {
    read_stored(aggregator_.layout(), cursor->accumulator(), part_.get(), aggregator_.initial());
    aggregator_.merge(sum_.get(), part_.get());
  }
  stored_.clear();
  append_stored(aggregator_.layout(), sum_.get(), stored_);
  return stored_;
}

}  // namespace millrace::detail
