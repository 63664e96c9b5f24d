#include <millrace/engine/operators/joins/join.hpp>

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/shuffle/repartition.hpp>

namespace millrace::detail {

std::vector<int> Join::keyless_sides() const {
  if (kind == JoinKind::outer || keys.layout().kind == detail::Kind::optional) return {0, 1};
  return kind == JoinKind::left ? std::vector{0} : std::vector<int>();
}

std::string Join::label(std::string_view what) const {
  constexpr std::array kinds{"inner", "left", "outer"};
  return fmt::format("{} {} join", kinds[static_cast<std::size_t>(kind)], what);
}

StoreDescription Join::store(std::string_view what) const {
  std::string store_kind = label(what);
  std::ranges::replace(store_kind, ' ', '-');
  StoreDescription described =
      describe_store(name, {store_kind, "the " + label(what)}, keys.layout(), {&left.layout(), &right.layout()});
  if (refer) described.summary += " and " + described.signature.keys.emplace_back(signature(right_keys.layout()));
  return described;
}

OperatorNode Join::lookup_node(std::string_view what, MakeOperator make) const {
  return {.definition = define_operator(std::move(make)),
          .stores = {store(what)},
          .only_buffers = true,
          .emits_only_for_records = true,
          .timed_by_first = true,
          .follows_first_watermark = true,
          .needs_keys = !refer,
          .keyless_inputs = keyless_sides(),
          .table_inputs = {1},
          .keeps_left_keys = true};
}

bool Join::assign_right_key(const Record& record, std::string& key) const {
  key.clear();
  if (refer) return refer(record, key);
  append_ordered(keys.layout(), record.key, key);
  return record.info.has_key;
}

Edge Join::partition(Graph& graph, Edge input, int side) const {
  return add_repartition(
      graph, input,
      side == 0 ? Repartition{name + "-left", keys, left} : Repartition{name + "-right", right_keys, right});
}

}  // namespace millrace::detail
