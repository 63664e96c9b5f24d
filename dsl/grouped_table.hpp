#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include <millrace/dsl/aggregate_function.hpp>
#include <millrace/dsl/table.hpp>
#include <millrace/engine/operators/tables/ranking.hpp>

namespace millrace {

/// The rows of a `Table<K, V>`, grouped by new keys `G` and ready for aggregation.
///
/// When a row changes, its old value is subtracted from its old group, and its new value is added to its new group. If
/// that is the same group, no result shows the subtraction without the addition. A group that has no rows left is
/// deleted.
template <class G, class K, class V>
class GroupedTable : public detail::Ranking<GroupedTable<G, K, V>> {
 public:
  GroupedTable(const detail::Cursor& rows, std::function<G(const detail::Record&)> group_of)
      : rows_(rows), group_of_(std::move(group_of)) {}

  /// Counts the rows of each group.
  Table<G, std::int64_t> count(const std::string& name) const {
    return build(
        "count", name, [](const V&) { return std::monostate(); }, std::int64_t{0},
        [](std::int64_t& count, std::monostate) { ++count; }, [](std::int64_t& count, std::monostate) { --count; },
        std::identity());
  }

  /// Sums what `of` returns for each row of a group.
  template <class F = std::identity>
  auto sum(const std::string& name, F of = {}) const {
    using T = detail::ResultOf<F, K, V>;
    static_assert(std::integral<T> || std::floating_point<T>, "sum and mean need a function that returns a number");
    using Total = std::conditional_t<std::floating_point<T>, detail::RowSum, Sum<T>>;
    return build(
        "sum", name, of, Total(), [](Total& sum, T value) { sum.add(value); },
        [](Total& sum, T value) { sum.subtract(value); }, [](const Total& sum) { return sum.result(); });
  }

  /// An aggregate of your own. Each group starts with a copy of `initial`. `void add(A&, const V&)` adds a row to it in
  /// place, and `void subtract(A&, const V&)` must undo that.
  template <class A, class Add, class Subtract>
  Table<G, A> aggregate(const std::string& name, A initial, Add add, Subtract subtract) const {
    static_assert(
        detail::ChangesInPlace<Add, A, V> && detail::ChangesInPlace<Subtract, A, V>,
        "aggregate's add and subtract must be void(Accumulator&, const Value&), and change the accumulator in place");
    detail::refuse_narrowing<Add, A, const V>();
    detail::refuse_narrowing<Subtract, A, const V>();
    return build("aggregate", name, std::identity(), std::move(initial), add, subtract, std::identity());
  }

 private:
  friend detail::Ranking<GroupedTable>;
  friend Table<K, V>;

  template <bool Highest, class F>
  Table<G, std::vector<Ranked<K, V>>> rank(const std::string& name, std::size_t count, F score) const {
    using Rows = std::vector<Ranked<K, V>>;
    using Member = std::pair<Bytes, Ranked<K, V>>;
    using Change = std::pair<std::optional<Member>, std::optional<Member>>;
    using Stored = std::pair<Bytes, Rows>;
    using Score = std::decay_t<decltype(detail::unwrapped(std::declval<detail::ResultOf<F, K, V>>()))>;
    const auto member_of = [score](const K& key, const V& value, const RecordInfo& info) {
      Member member{{}, {key, value}};
      const detail::ResultOf<F, K, V> points = detail::call_owned<K, V>(score, {info, &key, &value});
      detail::append_score(detail::type_of<Score>(), detail::is_missing(points) ? nullptr : &detail::unwrapped(points),
                           Highest, member.first.data);
      detail::append_key(key, member.first.data);
      return member;
    };
    const auto members_in = [](const detail::Record& record) {
      const auto view = [](const std::optional<Member>& member) {
        return member ? detail::TableRanking::Member{member->first.data, &member->second}
                      : detail::TableRanking::Member();
      };
      return std::array{view(record.value_as<Change>().first), view(record.value_as<Change>().second)};
    };
    const auto send = [](const detail::Outlet& outlet, const RecordInfo& info, const void* key, const void* stored) {
      outlet.send({info, key, &detail::as<Stored>(stored).second});
    };
    const detail::TableRanking ranking{
        .name = name,
        .kind = Highest ? "top" : "bottom",
        .count = count,
        .scores = &detail::type_of<Score>(),
        .changes = &detail::object_type<Change>(),
        .members = &detail::object_type<Ranked<K, V>>(),
        .rows = {&detail::object_type<G>(), std::make_shared<detail::ObjectTypeOf<Stored>>(), send,
                 &detail::type_of<Rows>()},
        .types = typeid(std::pair<G, Rows>),
        .members_in = members_in};
    const detail::Cursor changes = rows_.at(regroup<Member, Change>(name + "-rows", member_of), {});
    return Table<G, Rows>(
        changes.keyed_at(detail::add_table_ranking(*rows_.graph, changes.by_key<G, Change>(name), ranking)));
  }

  template <class Of, class A, class Add, class Subtract, class Finish>
  auto build(const char* kind, const std::string& name, Of of, A initial, Add add, Subtract subtract,
             Finish finish) const {
    using T = detail::ResultOf<Of, K, V>;
    /// The value that leaves a group, and the value that enters it.
    using Change = std::pair<std::optional<T>, std::optional<T>>;
    const auto fold = [add, subtract](void* accumulator, const detail::Record& record, std::int64_t& rows) {
      const auto& [leaving, entering] = record.value_as<Change>();
      if (leaving && rows > 0) {
        subtract(detail::as<A>(accumulator), *leaving);
        --rows;
      }
      if (entering) {
        add(detail::as<A>(accumulator), *entering);
        ++rows;
      }
    };
    const detail::Cursor changes = rows_.at(regroup<T, Change>(name + "-rows", of), {});
    return Table<G, detail::Finished<A, Finish>>(changes.keyed_at(
        detail::add_fold(*rows_.graph, changes.by_key<G, Change>(name),
                         detail::table_fold<G, Change>(kind, name, std::move(initial), fold, finish))));
  }

  template <class T, class Change, class Of>
  detail::Edge regroup(const std::string& name, Of of) const {
    using Member = std::pair<G, T>;
    const auto assign = [group_of = group_of_, of](const detail::Record& row, void* member) {
      detail::as<Member>(member) = {group_of(row), detail::call_owned<K, V>(of, row)};
    };
    const auto send = [](const detail::Outlet& outlet, const RecordInfo& info, const void* leaving,
                         const void* entering) {
      const auto value_of = [](const void* member) {
        return member != nullptr ? std::optional<T>(detail::as<Member>(member).second) : std::nullopt;
      };
      const Change change{value_of(leaving), value_of(entering)};
      outlet.send({info, &detail::as<Member>(entering != nullptr ? entering : leaving).first, &change});
    };
    const auto group = [](const void* member, std::string& out) {
      detail::append_key(detail::as<Member>(member).first, out);
    };
    return detail::add_regrouping(
        *rows_.graph, rows_.by_key<K, V>(name),
        {name, detail::object_type<K>(), detail::object_type<V>(), detail::object_type<Member>(), assign, group, send});
  }

  detail::Cursor rows_;
  std::function<G(const detail::Record&)> group_of_;
};

}  // namespace millrace
