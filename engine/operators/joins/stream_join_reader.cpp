// Reads the parts 'S', 'l' and 'r', which stream_join.cpp sets out.
#include <millrace/engine/operators/joins/stream_join_reader.hpp>

#include <array>
#include <map>

#include <fmt/format.h>

#include <millrace/codec/json/json_writer.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/joins/join_reader.hpp>
#include <millrace/engine/operators/segments/indexed_log.hpp>
#include <millrace/engine/query/task_reader.hpp>

namespace millrace::detail {
namespace {

/// The latest of one side's records for a key.
class WaitingRecords {
 public:
  void add(std::int64_t time, std::int64_t number, std::string_view packed) {
    ++count_;
    latest_.emplace(std::pair(time, number), packed);
    if (latest_.size() > most_shown) latest_.erase(latest_.begin());
  }

  [[nodiscard]] bool empty() const { return count_ == 0; }

  [[nodiscard]] std::string json(const ObjectType& values) const {
    std::string out = fmt::format(R"({{"count":{},"records":[)", count_);
    Unpacked record(values);
    for (const auto& [place, packed] : latest_) {
      record.read(packed);
      const std::string time = within_limit(record.info.time) ? '"' + to_string(record.info.time) + '"' : "null";
      out += fmt::format(R"({}{{"time":{},"value":)", out.back() == '[' ? "" : ",", time);
      append_json(values.layout(), record.value, out);
      out += '}';
    }
    return out + "]}";
  }

 private:
  static constexpr std::size_t most_shown = 100;

  std::size_t count_ = 0;
  std::map<std::pair<std::int64_t, std::int64_t>, std::string> latest_;
};

class StreamJoinReader final : public JoinReader {
 public:
  StreamJoinReader(const Join& join, JoinBounds bounds)
      : JoinReader(join.keys), left_(join.left), right_(join.right), lifetimes_{bounds.after, bounds.before} {}

  void list_keys(TaskReader& task, std::size_t most, std::set<std::string>& keys) const override {
    for (const char part : side_parts) task.add_keys(task.prefix_of(part), 2 * wire::sortable_size, most, keys);
    const StoreQuery& query = task.query();
    const Time watermark = task.snapshot().watermark(task.store().node);
    scan_log(task, [&](std::string_view key, Time expiry, std::string_view /*value*/) {
      if (expiry < watermark || !key.starts_with(query.prefix.data)) return;
      if (query.after && (key < query.after->data || key.starts_with(query.after->data))) return;
      TaskReader::offer_key(key, most, keys);
    });
  }

 private:
  static constexpr std::array side_parts{'l', 'r'};

  // The log's index is only in the task's memory, so a query reads all of the log.
  static void scan_log(TaskReader& task, Callback<std::string_view, Time, std::string_view> visit) {
    task.allow_long_work();
    IndexedLog::scan(PartReader(task.state(), task.prefix_of('S')), visit);
  }

  [[nodiscard]] std::string json_for(TaskReader& task, std::string_view key) const override {
    const Time watermark = task.snapshot().watermark(task.store().node);
    std::array<WaitingRecords, 2> sides;
    const auto add = [&](std::size_t side, std::int64_t time, std::int64_t number, std::string_view packed) {
      // Expired records are erased in groups, so the store may still have some.
      if (lifetimes_[side] == unlimited || time_at(time) + lifetimes_[side] >= watermark)
        sides[side].add(time, number, packed);
    };
    scan_log(task, [&](std::string_view owner, Time /*expiry*/, std::string_view value) {
      if (owner != key) return;
      wire::Reader reader(value.substr(1));
      const std::int64_t time = reader.signed_varint();
      const std::int64_t number = reader.signed_varint();
      add(value.front() == 0 ? 0 : 1, time, number, reader.rest());
    });
    for (std::size_t side = 0; side < sides.size(); ++side) {
      const std::string own = task.prefix_of(side_parts[side]).append(key);
      for (const auto cursor = task.state().scan(own, own); cursor->valid(); cursor->next()) {
        add(side, wire::get_sortable(cursor->key(), own.size()),
            wire::get_sortable(cursor->key(), own.size() + wire::sortable_size), StoredValue(cursor->value()).text());
      }
    }
    if (sides[0].empty() && sides[1].empty()) return "";
    return fmt::format(R"({{"left":{},"right":{}}})", sides[0].json(left_), sides[1].json(right_));
  }

  const ObjectType& left_;
  const ObjectType& right_;
  /// For each side, how long after its own time a record can find a partner.
  std::array<Duration, 2> lifetimes_;
};

}  // namespace

std::shared_ptr<const StoreReader> stream_join_reader(const Join& join, JoinBounds bounds) {
  return std::make_shared<StreamJoinReader>(join, bounds);
}

}  // namespace millrace::detail
