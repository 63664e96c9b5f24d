#include <millrace/sql/operators/extreme_filter.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

#include <millrace/sql/expressions/evaluator.hpp>
#include <millrace/sql/types/descriptors.hpp>

namespace millrace::detail::sql {
namespace {

class BestScores {
 public:
  BestScores(Expr condition, ExtremeFilter filter) : condition_(std::move(condition)), filter_(std::move(filter)) {}

  bool operator()(const Record& record) {
    constexpr std::size_t most_groups = 1024;
    const Value* row = cells_of(record.value);
    if (condition_ && !evaluator_.evaluate_row(*condition_, row).is_true()) return false;
    group_.clear();
    for (const Expr& part : filter_.group) {
      const Value& value = evaluator_.evaluate_row(*part, row);
      if (value.is_null) return true;
      append_value_key(part->type, value, group_);
    }
    if (best_.size() > most_groups) best_.clear();
    Value& best = best_[group_];
    const Value& score = evaluator_.evaluate_row(*filter_.score, row);
    if (score.is_null) return true;
    const std::weak_ordering order = compare(filter_.score->type, score, best);
    if (!best.is_null && (filter_.wants_highest ? order < 0 : order > 0)) return false;
    // A late row may not count for its window, so it beats no other.
    if (record.info.time >= record.info.watermark) best = score;
    return true;
  }

 private:
  Expr condition_;
  ExtremeFilter filter_;
  Evaluator evaluator_;
  boost::unordered_flat_map<std::string, Value> best_;
  std::string group_;
};

}  // namespace

Edge add_extreme_filter(Graph& graph, Edge input, const Expr& condition, const ExtremeFilter& filter) {
  const auto keep = [scores = BestScores(condition, filter)](const Record& record, const Outlet& outlet) mutable {
    if (scores(record)) outlet.send(record);
  };
  return graph.add_step(shortened("keep the best so far by " + filter.score->text), input, keep);
}

}  // namespace millrace::detail::sql
