#pragma once

#include <optional>
#include <string>
#include <variant>

#include <millrace/dsl/agg.hpp>
#include <millrace/dsl/ranking.hpp>
#include <millrace/dsl/read_model.hpp>
#include <millrace/dsl/table.hpp>
#include <millrace/engine/operators/read_models/read_model_node.hpp>
#include <millrace/engine/operators/tables/ranking.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>

namespace millrace {

/// The options of `Results::to`.
template <class R, class K = std::string>
struct ResultOptions {
  /// Encodes the Kafka value. The default writes `{"key":…,"start":…,"end":…,"final":…,"value":…}`.
  Codec<WindowResult<K, R>> codec = json<WindowResult<K, R>>();
  /// Encodes the Kafka key. By default the key is `KEY@START`, so that compaction keeps every window, and KEY alone
  /// chooses the partition. With a codec of your own, the whole encoded key chooses the partition. For a retraction,
  /// the codec gets a result whose `value` is value-initialized.
  std::optional<Codec<WindowResult<K, R>>> key_codec;
};

/// The final results of windows, grouped by keys `G`, as `Results::group_by` returns them. A ranking has one result for
/// each group and window. Its `score` takes the `WindowResult`, and by default is that result's value.
template <class G, class K, class R>
class GroupedResults : public detail::Ranking<GroupedResults<G, K, R>> {
 public:
  GroupedResults(const Grouped<G, WindowResult<K, R>>& groups, const Window& window)
      : groups_(groups), window_(window) {}

 private:
  friend detail::Ranking<GroupedResults>;

  // The results of one window have the same time, so a tie goes to the lower origin, which ends with the key.
  template <bool Highest, class F>
  auto rank(const std::string& name, std::size_t count, F score) const {
    using Result = WindowResult<K, R>;
    detail::check_ranking_count(name, count);
    const auto score_of = [=](const Result& result) -> decltype(auto) {
      static_assert(std::is_invocable_v<const F&, const Result&>, "a ranking's score must take a const WindowResult&");
      if constexpr (std::is_same_v<F, std::identity>) {
        return (result.value);
      } else {
        return std::invoke(score, result);
      }
    };
    const auto entry_of = [](const Result& result) { return Ranked<K, R>{result.key, result.value}; };
    return groups_.window(window_).aggregate(name, detail::best_k<Highest>(count, score_of, entry_of));
  }

  Grouped<G, WindowResult<K, R>> groups_;
  Window window_;
};

/// The results `R` of a windowed aggregate. If `Final` is true, each window has exactly one result, and `top` ranks the
/// keys of each window. Otherwise a window may have early results before its final one, and further operators can take
/// the results only as a table.
template <class K, class R, bool Final>
class Results : public detail::Ranking<Results<K, R, Final>> {
 public:
  explicit Results(const detail::Cursor& cursor) : cursor_(cursor) {}

  /// Keeps each final result available to queries, in the store and its changelog, until the watermark is `retention`
  /// past the end of its window.
  Results retain(Duration retention) const {
    detail::retain_results(*cursor_.graph, cursor_.edge, retention);
    return *this;
  }

  /// Allows these results to feed windows whose boundaries do not line up with theirs. Each result then counts wholly
  /// in the windows that hold its last millisecond. Without this call, such a topology is refused.
  Results assign_by_end() const {
    detail::assign_results_by_end(*cursor_.graph, cursor_.edge);
    return *this;
  }

  /// Writes the results to a topic. A retraction, which withdraws an early result, is written as a tombstone.
  void to(const std::string& topic, const ResultOptions<R, K>& options = {}) const {
    using Retraction = WindowResult<K, std::monostate>;
    const auto encode = [options, key_codec = default_codec<K>(), retraction_codec = json<Retraction>()](
                            const detail::Record& record, int input, detail::Encoded& out) {
      const auto& result = record.value_as<WindowResult<K, R>>();
      if (options.key_codec) {
        options.key_codec->write(result, out.key_form, out.key);
      } else {
        key_codec.write(result.key, Form::bytes, out.key);
        detail::append_window_start(result.start, out);
      }
      out.tombstone = input == 1;
      if (out.tombstone) {
        retraction_codec.write({result.key, result.start, result.end, false, {}}, Form::json, out.value);
      } else {
        options.codec.write(result, out.value_form, out.value);
      }
    };
    detail::add_sink(*cursor_.graph, {cursor_.edge, {cursor_.edge.from, 1}},
                     {topic,
                      !Final,
                      {options.key_codec ? options.key_codec->format() : nullptr, options.codec.format()},
                      false,
                      true},
                     encode);
  }

  /// Like `Table::into`, with one row for each key and window. The row's key is a `WindowKey<K>`, and its value is a
  /// `WindowValue<R>`. A retraction deletes the row.
  template <class Model>
  void into(const std::string& name, const Model& model) const {
    detail::add_read_model(*cursor_.graph, rows({}),
                           {name, detail::object_type<WindowKey<K>>(), detail::object_type<WindowValue<R>>(),
                            detail::destination_of<WindowKey<K>, WindowValue<R>>(model)});
  }

  /// Returns the results as a stream, to filter, map or window again. A result's event time is the last millisecond of
  /// its window.
  [[nodiscard]] Stream<K, WindowResult<K, R>> to_stream() const {
    static_assert(Final,
                  "only final results can be ranked or make a stream; call to_table() first, or drop emit_on_time() or "
                  "emit_updates()");
    return Stream<K, WindowResult<K, R>>(cursor_);
  }

  /// Returns the results as a table with a row for each key and window, which each result replaces and a retraction
  /// deletes. A row is also deleted once the watermark is `retention` past the end of its window. Without a retention,
  /// the stores of later operators keep the rows of all windows.
  [[nodiscard]] Table<WindowKey<K>, WindowValue<R>> to_table(std::optional<Duration> retention = {}) const {
    const std::vector<detail::Edge> changes = rows({.rekeys = true});
    detail::Edge table = Final ? changes.front() : cursor_.graph->add_merge(changes);
    if (retention) {
      table =
          detail::add_row_expiry(*cursor_.graph, table, cursor_.edge, *retention, detail::object_type<WindowKey<K>>(),
                                 [](const void* row) { return detail::as<WindowValue<R>>(row).final; });
    }
    return Table<WindowKey<K>, WindowValue<R>>(cursor_.keyed_at(table));
  }

  /// Groups the results by what `group_of` returns for each `WindowResult`, in order to rank the keys of each group.
  template <class F>
  [[nodiscard]] auto group_by(F group_of) const {
    using Group = detail::ResultOf<F, K, WindowResult<K, R>>;
    const Window window = detail::window_for_results(*cursor_.graph, cursor_.edge);
    return GroupedResults<Group, K, R>(to_stream().group_by(group_of), window);
  }

 private:
  friend detail::Ranking<Results>;

  // As with `window_all`, the key of a ranking of all keys is null.
  template <bool Highest, class F>
  auto rank(const std::string& name, std::size_t count, F score) const {
    const auto all = group_by([](const WindowResult<K, R>&) { return std::optional<std::string>(); });
    if constexpr (Highest) {
      return all.top(name, count, score);
    } else {
      return all.bottom(name, count, score);
    }
  }

  // Returns the edge with the results as rows. If they may be retracted, a second edge has those deletes.
  [[nodiscard]] std::vector<detail::Edge> rows(detail::StepTraits traits) const {
    std::vector<detail::Edge> edges;
    for (int output = 0; output < (Final ? 1 : 2); ++output) {
      const auto step = [output](const detail::Record& record, const detail::Outlet& outlet) {
        const auto& result = record.value_as<WindowResult<K, R>>();
        const WindowKey<K> key{result.key, result.start};
        const WindowValue<R> value{result.end, result.final, result.value};
        outlet.send({record.info, &key, output == 0 ? &value : nullptr});
      };
      edges.push_back(
          cursor_.graph->add_step(output == 0 ? "rows" : "deletes", {cursor_.edge.from, output}, step, traits));
    }
    return edges;
  }

  detail::Cursor cursor_;
};

}  // namespace millrace
