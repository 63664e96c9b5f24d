// This file adds two parts to the store of a `deduplicate`:
//
//   'F'  The first copies. Key: the digest of the event's id, then the time up to which other copies are dropped, both
//        sortable. Marks: when the entry expires. Object: a string with the origin of the first copy (append_origin).
//   'G'  A timer for each expiry. The timer's id is the entry's key in 'F'.
#include <millrace/engine/operators/async/first_copies.hpp>

#include <algorithm>
#include <chrono>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/operators/async/async_settings.hpp>
#include <millrace/engine/operators/async/call_node.hpp>

namespace millrace::detail {
namespace {

// The first copy may still await a retry, or be a dead letter, after its id has expired. A week is how long Kafka keeps
// a dead letter by default. Only events with copies in several partitions are remembered for so long.
constexpr Duration scattered_copies_remembered_for = std::chrono::days(7);

// The 64-bit FNV-1a hash, which is the same in every release.
std::uint64_t digest_of_id(std::string_view id) {
  std::uint64_t digest = 0xcbf29ce484222325;
  for (const char byte : id) digest = (digest ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return digest;
}

std::string first_copy_key(std::string_view id, Time until) {
  std::string key;
  wire::append_sortable(static_cast<std::int64_t>(digest_of_id(id)), key);
  wire::append_sortable(millis(until), key);
  return key;
}

OwnedOrigin first_origin_in(std::string_view bytes) {
  OwnedOrigin origin;
  read_ordered(type_of<OwnedOrigin>(), bytes, &origin);
  return origin;
}

}  // namespace

std::optional<FirstCopies> FirstCopies::where_needed(TaskContext& context, const std::string& name,
                                                     Duration retention) {
  const Plan& plan = context.environment.plan;
  const std::size_t node = *plan.node_of_store(name);
  const auto is_behind = [&](std::size_t effect) { return std::ranges::count(plan.upstream_of(effect), node) > 0; };
  if (!context.environment.live() || std::ranges::none_of(effects_of(plan), is_behind)) return std::nullopt;
  const auto inputs = std::ranges::count_if(plan.upstream_of(node), [&](std::size_t each) {
    return !std::holds_alternative<OperatorNode>(plan.graph().nodes[each].role);
  });
  if (inputs == 1) return std::nullopt;
  return FirstCopies(context, name, retention);
}

FirstCopies::FirstCopies(TaskContext& context, const std::string& name, Duration retention)
    : retention_(retention),
      copies_(context.state.open(name, part, object_type<std::string>())),
      expiries_(context.state, name, 'G') {
  const EffectFences* fences = context.environment.settings.operators.of<AsyncSettings>().fences;
  if (fences == nullptr) return;
  for (const auto& [effect, fence] : *fences) {
    if (const auto found = fence.first_copies.find(name); found != fence.first_copies.end())
      earlier_.push_back(&found->second);
  }
}

RecordInfo FirstCopies::pass(const Record& record, std::string_view id, Time until) {
  RecordInfo info = record.info;
  const OwnedOrigin* earlier = find_earlier(digest_of_id(id), record.effective_time());
  const bool is_other_copy = earlier != nullptr && *earlier != owned(info.origin);
  if (is_other_copy) info.origin = view_of(*earlier);
  Entry& copy = copies_.update(first_copy_key(id, until));
  copy.as<std::string>().clear();
  append_origin(info.origin, copy.as<std::string>());
  copy.marks[0] = millis(until);
  is_other_copy ? keep_longer(copy, until) : expiries_.set(until, copy.key());
  return info;
}

void FirstCopies::drop(const Record& record, std::string_view id, Time until) {
  Entry* copy = copies_.find(first_copy_key(id, until));
  if (copy == nullptr || copy->marks[0] != millis(until)) return;
  const auto [topic, partition, offset, branch] = first_origin_in(copy->as<std::string>());
  if (topic != record.info.origin.topic || partition != record.info.origin.partition) keep_longer(*copy, until);
}

void FirstCopies::keep_longer(Entry& copy, Time until) {
  const Time expiry = held_back(until, -scattered_copies_remembered_for);
  copies_.will_change(copy);
  copy.marks[0] = millis(expiry);
  expiries_.set(expiry, copy.key());
}

void FirstCopies::expire(const Advance& advance) {
  expiries_.fire_before(advance.watermark, advance.effort, [this](Time time, std::string_view key) {
    if (Entry* copy = copies_.find(key); copy != nullptr && copy->marks[0] == millis(time)) copies_.erase(*copy);
  });
}

// An id may pass again once its retention is over. So a record is the same event as an earlier first copy only if their
// times are within the retention of each other.
const OwnedOrigin* FirstCopies::find_earlier(std::uint64_t id, Time effective_time) const {
  for (const std::vector<EffectFence::FirstCopy>* copies : earlier_) {
    for (const EffectFence::FirstCopy& copy : std::ranges::equal_range(*copies, id, {}, &EffectFence::FirstCopy::id)) {
      const Time until = time_at(copy.until);
      if (effective_time <= until && effective_time >= held_back(held_back(until, retention_), retention_))
        return &copy.origin;
    }
  }
  return nullptr;
}

EffectFence::FirstCopy FirstCopies::read(std::string_view key, std::string_view object) {
  std::string origin;
  read_stored(type_of<std::string>(), object, &origin);
  wire::Reader reader(key);
  return {static_cast<std::uint64_t>(reader.sortable()), reader.sortable(), first_origin_in(origin)};
}

}  // namespace millrace::detail
