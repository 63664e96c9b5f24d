// Besides the parts of a `Processor`, the store has:
//
//   'r'  key: the group, then a row's place; object: the row. So a group's rows are stored in ranked order
//   'k'  key: the group, then a row's key; object: a string, the row's place
//   'v'  key: the group; object: a pair of bytes and the list of the group's first rows. The bytes are the place of
//        the last of those rows if the list is full, and are empty otherwise
#include <millrace/engine/operators/tables/ranking.hpp>

#include <cmath>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/json/number.hpp>
#include <millrace/engine/operators/processors/processor.hpp>
#include <millrace/engine/operators/processors/processor_layout.hpp>

namespace millrace::detail {
namespace {

class RankingOperator final : public Processor {
 public:
  RankingOperator(TaskContext& context, const OperatorNode& node, const TableRanking& ranking)
      : Processor(context, node, *ranking.rows.keys, {{ranking.changes}}),
        ranking_(ranking),
        rows_(open('r', *ranking.members)),
        places_(open('k', object_type<std::string>())),
        leaders_(open(StoredRows::part, *ranking.rows.objects)),
        fields_(ranking.rows.objects->layout().layout().fields) {
    allow_timers_out_of_order();
  }

 private:
  [[nodiscard]] std::string& last_place_in(Entry& leaders) const {
    return as<Bytes>(fields_[0].in(leaders.object())).data;
  }

  void process(const Record& change, int /*input*/) override {
    const std::string_view group = bytes_of(change.key);
    const auto [leaving, entering] = ranking_.members_in(change);
    Entry* leaders = leaders_.find(group);
    const std::string_view last = leaders != nullptr ? last_place_in(*leaders) : std::string_view();
    const auto leads = [&](std::string_view place) { return !place.empty() && (last.empty() || place <= last); };

    // The row's place is looked up, because an earlier change of the row may have become a dead letter.
    const Field& row_key = ranking_.members->layout().layout().fields.front();
    append_ordered(*row_key.type, row_key.in(entering.row != nullptr ? entering.row : leaving.row), key_.assign(group));
    Entry& known = places_.update(key_);
    auto& place = known.as<std::string>();
    const bool changes_leaders = leads(place) || leads(entering.place);
    if (!place.empty()) rows_.erase(key_.assign(group).append(place));
    if (entering.row != nullptr) {
      place = entering.place;
      ranking_.members->layout().assign(rows_.put(key_.assign(group).append(place)).object(), entering.row);
    } else {
      places_.erase(known);
    }
    if (!changes_leaders) return;
    entering.row == nullptr&& is_expiry(change.info) ? set_timer(change.info.time, group)
                                                     : rank(group, change.info, change.key);
  }

  // Rows that expire at the same time leave one by one, and each of the others would lead for a moment. So the group is
  // ranked only once they have all gone.
  [[nodiscard]] bool is_expiry(const RecordInfo& info) const {
    const bool is_from_timer = info.origin.offset == millis(info.time) && info.time == info.watermark;
    return is_from_timer && context_.environment.plan.node_of_store(info.origin.topic);
  }

  void on_timer(const RecordInfo& info, std::string_view group) override {
    if (leaders_.find(group) != nullptr) rank(group, info, key_from(group));
  }

  void rank(std::string_view group, const RecordInfo& info, const void* key) {
    Entry& leaders = leaders_.update(group);
    const Type& list = *fields_[1].type;
    void* const rows = fields_[1].in(leaders.object());
    last_place_in(leaders).clear();
    std::size_t count = 0;
    for (Store::Cursor cursor = rows_.scan(group, group.size()); cursor.entry() != nullptr; cursor.next()) {
      list.collection->put(rows, count++,
                           [&](void* /*key*/, void* row) { list.element->assign(row, cursor.entry()->object()); });
      if (count < ranking_.count) continue;
      last_place_in(leaders) = cursor.entry()->key().substr(group.size());
      break;
    }
    list.collection->finish(rows, count);
    if (count == 0) leaders_.erase(leaders);
    outlet().send({info, key, count > 0 ? rows : nullptr});
  }

  TableRanking ranking_;
  Store& rows_;
  Store& places_;
  Store& leaders_;
  const std::vector<Field>& fields_;
  std::string key_;
};

// An integer and a double must sort by their values. The second member tells apart integers that round to one double.
std::pair<double, double> sortable_number(const Number& number) {
  const long double exact = std::visit([](auto value) { return static_cast<long double>(value); }, number);
  const auto rounded = static_cast<double>(exact);
  return {rounded, std::isfinite(rounded) ? static_cast<double>(exact - rounded) : 0};
}

}  // namespace

void append_score(const Type& type, const void* score, bool highest_first, std::string& out) {
  out.push_back(score == nullptr ? 1 : 0);
  if (score == nullptr) return;
  const std::size_t begin = out.size();
  &type == &type_of<Number>() ? append_key(sortable_number(as<Number>(score)), out) : append_ordered(type, score, out);
  for (std::size_t at = begin; highest_first && at < out.size(); ++at) out[at] = static_cast<char>(~out[at]);
}

void check_ranking_count(const std::string& name, std::size_t count) {
  if (const auto given = static_cast<std::int64_t>(count); given < 1)
    throw SetupError(fmt::format("ranking '{}' needs a count of at least 1, and not {}", name, given));
}

Edge add_table_ranking(Graph& graph, Edge input, const TableRanking& ranking) {
  check_ranking_count(ranking.name, ranking.count);
  StoreDescription store =
      describe_store(ranking.name, {ranking.kind + "-rows", fmt::format("the {} {} rows", ranking.kind, ranking.count)},
                     ranking.rows.keys->layout(), {&ranking.members->layout()});
  store.signature.parameters["count"] = std::to_string(ranking.count);
  store.signature.parameters["score"] = signature(*ranking.scores);
  store.summary += ", ranked by " + signature(*ranking.scores);
  store.rows = ranking.rows;
  store.types = ranking.types;
  const Edge edge = add_processor(graph, ranking.kind, {input}, std::move(store), Ordering::on_demand, ResultKeys::same,
                                  [ranking](TaskContext& context, const OperatorNode& node) {
                                    return std::make_unique<RankingOperator>(context, node, ranking);
                                  });
  graph.operator_at(edge).queues = &ranking.changes->layout();
  return with_layout(graph, edge, processor_layout(*ranking.rows.keys, "rkv"));
}

}  // namespace millrace::detail
