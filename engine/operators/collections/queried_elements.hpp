#pragma once

#include <millrace/engine/operators/collections/element_reader.hpp>
#include <millrace/engine/query/task_reader.hpp>

namespace millrace::detail {

/// Puts spilled elements into the answer to one query.
class QueriedElements {
 public:
  /// All arguments must outlive this object.
  QueriedElements(TaskReader& task, const ObjectType& accumulators, const Collections& collections)
      : task_(task),
        accumulators_(accumulators),
        collections_(collections),
        reader_(collections, task.state(), task.store().name()) {}

  /// Adds to `spills` those of the accumulator that is stored under this key.
  void find(std::string_view owner, Spills& spills) const { reader_.find(owner, spills); }

  /// Adds the elements of `spills` to the accumulator in the cell.
  void complete(const Spills& spills, ResultCell& cell) const {
    if (spills.empty()) return;
    task_.allow_long_work();
    const Scratch accumulator(accumulators_);
    read_stored(accumulators_.layout(), cell.object.data, accumulator.get(), accumulators_.initial());
    reader_.complete(spills, accumulator.get());
    cell.object.data.clear();
    append_stored(accumulators_.layout(), accumulator.get(), cell.object.data);
    cell.spilled = spilled_counts(collections_, accumulator.get());
  }

  void complete(std::string_view owner, ResultCell& cell) const {
    Spills spills;
    find(owner, spills);
    complete(spills, cell);
  }

 private:
  TaskReader& task_;
  const ObjectType& accumulators_;
  const Collections& collections_;
  ElementReader reader_;
};

}  // namespace millrace::detail
