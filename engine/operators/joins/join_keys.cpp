// The subjects in the key evidence are "left keys of JOIN from TOPIC" and "right keys of JOIN from TOPIC". Their bits
// are the wrappings that have been seen.
#include <millrace/engine/operators/joins/join_keys.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/source/key_wrapping.hpp>

namespace millrace::detail {
namespace {

bool is_text(const Type& type) { return (type.kind == Kind::optional ? type.element : &type)->kind == Kind::string; }

std::string text_of_key(const Type& type, std::string_view key) {
  std::optional<std::string> text(std::in_place);
  type.kind == Kind::optional ? read_ordered(type, key, &text) : read_ordered(type, key, &*text);
  return std::move(text).value_or("");
}

std::string topic_of_keys(const Graph& graph, Edge side) {
  for (const Node* origin : key_origins(graph, side)) {
    const auto* source = std::get_if<SourceNode>(&origin->role);
    if (source != nullptr && source->has_default_keys) return source->topic;
  }
  return {};
}

bool has_one_group(const Graph& graph, Edge side) {
  return std::ranges::all_of(key_origins(graph, side), [](const Node* origin) {
    const OperatorNode* op = origin->as_operator();
    return op != nullptr && op->makes_one_group;
  });
}

}  // namespace

JoinSides::JoinSides(const Graph& graph, std::string join_name, const ObjectType& keys, std::optional<Edge> left,
                     Edge right)
    : name(std::move(join_name)), key_type(&keys.layout()) {
  // The null key of window_all stands for all records, and so is not absent.
  const bool joins_totals = left && has_one_group(graph, *left) && has_one_group(graph, right);
  if ((key_type->kind == Kind::optional || key_type->kind == Kind::json) && !joins_totals)
    append_ordered(*key_type, Scratch(keys).get(), absent_key.emplace());
  if (is_text(*key_type)) text_topics = {left ? topic_of_keys(graph, *left) : "", topic_of_keys(graph, right)};
}

JoinKeys::JoinKeys(const TaskContext& context, JoinSides sides)
    : evidence_(*context.environment.key_evidence), sides_(std::move(sides)) {
  watches_.fill(!sides_.text_topics[0].empty() || !sides_.text_topics[1].empty());
  check(evidence_.copy());
}

std::string JoinKeys::subject(int side) const {
  return fmt::format("{} keys of {} from {}", side == 0 ? "left" : "right", sides_.name, sides_.text_topics[side]);
}

void JoinKeys::note_wrapping(std::string_view key, int side) {
  const std::uint32_t wrapping = wrapping_of(text_of_key(*sides_.key_type, key));
  if ((noted_[side] & wrapping) != 0) return;
  evidence_.update([&](KeyEvidence::Facts& facts) {
    KeyEvidence::Facts with_it = facts;
    with_it[subject(side)] |= wrapping;
    check(with_it);
    facts = std::move(with_it);
    watches_[side] = wrapping != no_wrapping && (KeyEvidence::bits_of(facts, subject(1 - side)) & wrapping) == 0;
  });
  noted_[side] |= wrapping;
}

void JoinKeys::check(const KeyEvidence::Facts& facts) const {
  const std::array seen{KeyEvidence::bits_of(facts, subject(0)), KeyEvidence::bits_of(facts, subject(1))};
  for (const int side : {1, 0}) {
    if (sides_.text_topics[side].empty() || !is_wrapped_unlike(seen[side], seen[1 - side])) continue;
    throw SystemFault(fmt::format("join '{}' can match nothing: {}", sides_.name,
                                  explain_wrapping(sides_.text_topics[side], seen[side])));
  }
}

}  // namespace millrace::detail
