// The store has:
//
//   'v'  key: the group; object: its `RankedRows`
//   'r'  all rows, if rows may be removed. Key: the group, and the row's place, which ends with its identity;
//        marks: how many such rows there are; object: a string, the packed row
#include <millrace/sql/operators/ranking.hpp>

#include <algorithm>

#include <millrace/engine/graph/packed_record.hpp>

namespace millrace::detail::sql {
namespace {

class TopRowsOperator final : public CollapsingOperator<RankedRows> {
 public:
  TopRowsOperator(TaskContext& context, const OperatorNode& node, const KeyedRows& input, TopRows top)
      : CollapsingOperator(context, node),
        top_(std::move(top)),
        keys_(input.keys),
        width_(input.values.size() - 1),
        packer_(without_weight(input.values)),
        leaders_(open('v', object_type<RankedRows>())),
        all_rows_(open('r', object_type<std::string>())),
        result_(width_ + 2) {}

  void receive(const Record& record, int /*input*/) override {
    append_row_key(keys_, cells_of(record.key), group_.erase());
    Entry* known = leaders_.find(group_);
    if (!top_.takes_removals && known != nullptr && !expires() &&
        !top_.ranking.find_place(known->as<RankedRows>(), record, row_.first))
      return;
    Entry& entry = leaders_.update(group_);
    touch('v', entry);
    auto& leaders = entry.as<RankedRows>();
    packer_.pack(cells_of(record.value), row_.second);
    if (top_.takes_removals) return count_row(record, leaders);
    if (!top_.ranking.find_place(leaders, record, row_.first)) return;
    note_change(record, group_, leaders);
    top_.ranking.insert(leaders, row_);
  }

 private:
  void on_expiry(std::string_view group) override { all_rows_.erase_all(group); }

  // The leaders are found again only when the change is sent.
  void count_row(const Record& record, const RankedRows& leaders) {
    append_sort_keys(top_.ranking.order, cells_of(record.value), row_.first.erase());
    append_row_identity(row_.second, row_.first);
    if (leaders.size() < top_.ranking.limit || row_.first <= leaders.back().first) note_change(record, group_, leaders);
    Entry& entry = all_rows_.update(group_ + row_.first);
    entry.as<std::string>() = row_.second;
    entry.marks[0] += cells_of(record.value)[width_].integer;
    if (entry.marks[0] <= 0) all_rows_.erase(entry);
  }

  void find_leaders(const std::string& group, RankedRows& leaders) {
    leaders.clear();
    for (Store::Cursor cursor = all_rows_.scan(group, group.size()); cursor.entry() != nullptr; cursor.next()) {
      Entry& row = *cursor.entry();
      const std::size_t copies = std::min<std::size_t>(row.marks[0], top_.ranking.limit - leaders.size());
      leaders.insert(leaders.end(), copies, RankedRow(row.key().substr(group.size()), row.as<std::string>()));
      if (leaders.size() == top_.ranking.limit) return;
    }
  }

  void send_change(const RecordInfo& info, const std::string& group, const RankedRows& before) override {
    Entry& entry = leaders_.update(group);
    auto& now = entry.as<RankedRows>();
    if (top_.takes_removals) find_leaders(group, now);
    if (top_.is_numbered || top_.ranking.limit == 1) {
      for (std::size_t index = 0; index < std::max(before.size(), now.size()); ++index) {
        if (index < before.size() && index < now.size() && before[index].second == now[index].second) continue;
        if (index < before.size()) send(info, before[index], index, -1);
        if (index < now.size()) send(info, now[index], index, 1);
      }
    } else {
      send_missing(info, before, now, -1);
      send_missing(info, now, before, 1);
    }
    if (now.empty()) leaders_.erase(entry);
  }

  void send_missing(const RecordInfo& info, const RankedRows& rows, const RankedRows& others, std::int64_t weight) {
    RankedRows missing;
    std::ranges::set_difference(rows, others, std::back_inserter(missing));
    for (const RankedRow& row : missing) send(info, row, 0, weight);
  }

  void send(const RecordInfo& info, const RankedRow& row, std::size_t index, std::int64_t weight) {
    packer_.unpack(row.second, result_.data());
    result_[width_] = Value::of_integer(static_cast<std::int64_t>(index) + 1);
    result_.back() = Value::of_integer(weight);
    outlet().send({info, result_.data(), result_.data()});
  }

  TopRows top_;
  std::vector<DataType> keys_;
  std::size_t width_;
  RowPacker packer_;
  Store& leaders_;
  Store& all_rows_;
  std::string group_;
  RankedRow row_;
  Row result_;
};

}  // namespace

bool Ranking::find_place(const RankedRows& leaders, const Record& record, std::string& place) const {
  append_sort_keys(order, cells_of(record.value), place.erase());
  const bool is_full = leaders.size() == limit;
  if (is_full && place > leaders.back().first) return false;
  const std::size_t tie = place.size();
  append_origin(record.info.origin, place);
  for (std::size_t at = tie; prefers_later && at < place.size(); ++at) place[at] = static_cast<char>(~place[at]);
  return !is_full || place <= leaders.back().first;
}

void Ranking::insert(RankedRows& leaders, RankedRow row) const {
  const auto place = std::ranges::upper_bound(leaders, row);
  leaders.insert(place, std::move(row));
  if (leaders.size() > limit) leaders.pop_back();
}

Edge add_top_rows(Graph& graph, const KeyedRows& input, const StateOptions& options, const TopRows& top) {
  return add_row_operator(graph, "sql-top-rows", options, {input.partitioned(graph, options.name)},
                          row_objects(input.keys), {&row_objects(input.values).layout()},
                          [input, top](TaskContext& context, const OperatorNode& node) {
                            return std::make_unique<TopRowsOperator>(context, node, input, top);
                          });
}

}  // namespace millrace::detail::sql
