#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_set.hpp>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/timers/timers.hpp>
#include <millrace/sql/operators/rows.hpp>

/// What the operators share that keep rows without a window.
namespace millrace::detail::sql {

struct StateOptions {
  std::string name;
  std::optional<Duration> time_to_live;
};

/// Adds the node of such an operator, with its store. `kind` is both the store's kind and the node's label. The
/// operator may use the parts 'v', 'e', 'l' and 'r', in which every entry's key must start with its record's key.
Edge add_row_operator(Graph& graph, const std::string& kind, const StateOptions& options, std::vector<Edge> inputs,
                      const ObjectType& keys, std::initializer_list<const Type*> values, MakeOperator make);

/// Adds to a store's summary that it grows for ever, unless it has a time to live.
void note_growth(StoreDescription& store, std::optional<Duration> time_to_live);

/// The base of these operators. It erases each entry that has not been touched for the time to live, by the wall clock.
/// An entry's second mark is the time at which that happens. A replay keeps all its state.
class RowOperator : public Operator {
 public:
  RowOperator(TaskContext& context, const OperatorNode& node);

  Time advance(const Advance& advance) override;
  [[nodiscard]] Time wakes_at() const final { return time_to_live_ ? expiries_.bound() : time_after_all; }

 protected:
  /// Opens a part whose entries may expire.
  Store& open(char part, const ObjectType& objects);
  [[nodiscard]] bool expires() const { return time_to_live_.has_value(); }
  [[nodiscard]] bool has_expiry_due() const { return expires() && wakes_at() <= context_.environment.clock.now(); }
  void touch(char part, Entry& entry);
  /// Called before an entry that has expired is erased.
  virtual void on_expiry(std::string_view /*key*/) {}

  TaskContext& context_;
  const std::string& name_;

 private:
  void expire(Time time, std::string_view id);

  std::optional<Duration> time_to_live_;
  Timers expiries_;
  std::map<char, Store*> parts_;
};

/// The base of operators that send only what has changed since they last did so, at the latest before each commit.
/// `Before` is what a key's result was then.
template <class Before>
class CollapsingOperator : public RowOperator {
 public:
  using RowOperator::RowOperator;

  Time advance(const Advance& advance) final {
    constexpr std::size_t most_changed_keys = 16'384;
    if (advance.watermark == time_after_all || changed_.size() >= most_changed_keys || has_expiry_due()) flush();
    return changed_.empty() ? RowOperator::advance(advance) : advance.watermark;
  }

  [[nodiscard]] bool holds_output() const final { return !changed_.empty(); }

  void flush() final {
    changed_keys_.clear();
    for (const auto& [key, before] : std::exchange(changed_, {})) {
      thread_progress.beat();
      send_change({.time = latest_, .watermark = time_before_all, .origin = {name_, context_.partition, 0, key}}, key,
                  before);
    }
  }

 protected:
  /// Call this before a record changes a key's result, which is `now`.
  void note_change(const Record& record, const std::string& key, const Before& now) {
    latest_ = std::max(latest_, record.info.time);
    if (changed_keys_.insert(key).second) changed_.emplace_back(key, now);
  }

  virtual void send_change(const RecordInfo& info, const std::string& key, const Before& before) = 0;

 private:
  std::vector<std::pair<std::string, Before>> changed_;
  boost::unordered_flat_set<std::string> changed_keys_;
  Time latest_ = time_before_all;
};

}  // namespace millrace::detail::sql
