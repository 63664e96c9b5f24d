// A record of the ledger has an effect's name as its key. Its value is the format version as one byte, then a
// LedgerPage in the stored format (codec/stored.hpp). A fence is a first page and those after it, and counts once its
// last page is there.
#include <millrace/engine/calls/ledger.hpp>

#include <algorithm>

#include <millrace/engine/calls/call_queue.hpp>
#include <millrace/engine/changelog.hpp>
#include <millrace/engine/frame.hpp>
#include <millrace/engine/packed_record.hpp>

namespace millrace::detail {

struct LedgerPage {
  bool is_first = true;
  bool is_last = false;
  std::map<std::string, EffectFence::Topic, std::less<>> topics;
  std::vector<std::int64_t> watermarks;
  std::vector<std::pair<EffectFence::Place, std::int64_t>> unfinished;
};

}  // namespace millrace::detail

BOOST_HANA_ADAPT_STRUCT(millrace::detail::EffectFence::Topic, id, offsets);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::LedgerPage, is_first, is_last, topics, watermarks, unfinished);

namespace millrace::detail {
namespace {

constexpr std::uint8_t ledger_format = 1;
constexpr std::size_t places_on_a_page = 1000;

const OperatorNode* operator_of(const Plan& plan, std::size_t node) {
  return std::get_if<OperatorNode>(&plan.graph().nodes[node].role);
}

const std::string& effect_name(const Plan& plan, std::size_t effect) {
  return operator_of(plan, effect)->stores.front().name;
}

bool waits_for_watermark(const Plan& plan, std::size_t effect) {
  return std::ranges::any_of(plan.upstream_of(effect), [&](std::size_t node) {
    const OperatorNode* op = operator_of(plan, node);
    return op != nullptr &&
           (op->windows || op->pairs || op->ordering == Ordering::always || (op->looks_up && op->time_based));
  });
}

// What a stopped application's topics say of the records that it has read.
class Remains {
 public:
  struct Unfinished {
    EffectFence::Place place;
    Time acts_at;
  };

  Remains(const Plan& plan, const ReadWhole& read) {
    for (const Subtopology& subtopology : plan.subtopologies()) {
      read_state(plan, subtopology, read);
      for (const PlannedInput& input : subtopology.inputs) {
        if (!input.source) read_frames(input, read);
      }
    }
  }

  /// Of every input topic.
  std::map<std::string, EffectFence::Topic> positions;
  /// By node.
  std::map<std::size_t, std::vector<Unfinished>> unfinished;
  std::map<std::size_t, std::vector<std::int64_t>> watermarks;

 private:
  static Unfinished unfinished_of(const RecordInfo& info) {
    const Origin& origin = info.origin;
    return {{std::string(origin.topic), origin.partition, origin.offset, std::string(origin.branch)},
            std::max(info.time, info.watermark)};
  }

  static void put_at(std::vector<std::int64_t>& values, std::int32_t index, std::int64_t value, std::int64_t filler) {
    values.resize(std::max<std::size_t>(values.size(), index + 1), filler);
    values[index] = value;
  }

  // Calls and held records keep their queues alike.
  void read_state(const Plan& plan, const Subtopology& subtopology, const ReadWhole& read) {
    std::map<std::string, std::size_t, std::less<>> nodes;
    for (const std::size_t node : subtopology.nodes) {
      const OperatorNode* op = operator_of(plan, node);
      if (op != nullptr && !op->stores.empty()) nodes[op->stores.front().name] = node;
    }
    std::map<std::pair<std::int32_t, std::string>, std::pair<std::size_t, Unfinished>> queued;
    read(subtopology.changelog, [&](std::int32_t task, const RawRecord& raw) {
      if (const std::optional<Checkpoint> checkpoint = checkpoint_in(raw)) return note(*checkpoint);
      const std::string_view key = raw.key.value_or("");
      const auto node = nodes.find(TaskState::store_of(key));
      if (node == nodes.end()) return;
      const std::string_view part = key.substr(node->first.size() + 1);
      if (!raw.value) return void(queued.erase({task, std::string(key)}));
      wire::Reader value(raw.value->substr(1));
      const std::int64_t mark = value.signed_varint();
      std::ignore = value.signed_varint();
      if (part.starts_with(CallQueue::records_part)) {
        queued[{task, std::string(key)}] = {node->second, read_queued(value.rest())};
      } else if (part.starts_with(CallQueue::progress_part) && part.substr(1) == CallQueue::watermark_key) {
        put_at(watermarks[node->second], task, mark, millis(time_before_all));
      }
    });
    for (auto& [where, record] : queued) unfinished[record.first].push_back(std::move(record.second));
  }

  static Unfinished read_queued(std::string_view stored) {
    std::string keyed;
    read_stored(type_of<std::string>(), stored, &keyed);
    wire::Reader reader(keyed);
    std::ignore = reader.bytes();
    std::vector<Header> headers;
    return unfinished_of(read_info(reader, headers));
  }

  void note(const Checkpoint& checkpoint) {
    for (const InputCheckpoint& input : checkpoint.inputs) {
      positions[input.topic].id = input.topic_id;
      put_at(positions[input.topic].offsets, input.partition, input.offset, 0);
    }
  }

  void read_frames(const PlannedInput& input, const ReadWhole& read) {
    const std::vector<std::int64_t>& offsets = positions[input.topic].offsets;
    read(input.topic, [&](std::int32_t task, const RawRecord& raw) {
      if (task < std::ssize(offsets) && raw.offset < offsets[task]) return;
      FrameReader frame(raw.value.value_or(""));
      while (const FrameReader::Item* item = frame.next()) {
        if (!item->is_partial) unfinished[input.node].push_back(unfinished_of(item->info));
      }
    });
  }
};

void raise_each(std::vector<std::int64_t>& values, const std::vector<std::int64_t>& others, std::int64_t filler) {
  values.resize(std::max(values.size(), others.size()), filler);
  for (std::size_t index = 0; index < others.size(); ++index) values[index] = std::max(values[index], others[index]);
}

Origin origin_at(const EffectFence::Place& place) {
  return std::apply([](const auto&... parts) { return Origin{parts...}; }, place);
}

// Of a record that this life has not finished with, an earlier one may have handled all or some of what is made from
// it.
void leave_unfinished(const Remains::Unfinished& record, bool awaits_call, const EffectFence& old, EffectFence& fence) {
  const Origin origin = origin_at(record.place);
  if (awaits_call || !old.holds_back({record.acts_at, record.acts_at, origin}, EffectFence::any_task)) {
    fence.unfinished[record.place] = millis(record.acts_at);
    return;
  }
  for (auto next = old.unfinished.lower_bound(record.place); next != old.unfinished.end(); ++next) {
    const Origin made = origin_at(next->first);
    if (std::tie(made.topic, made.partition, made.offset) != std::tie(origin.topic, origin.partition, origin.offset))
      break;
    if (made.branch.starts_with(origin.branch)) fence.unfinished.insert(*next);
  }
}

// What this life alone has come to.
EffectFence fence_of_life(const Plan& plan, std::size_t effect, const TopicIds& ids, Remains& remains) {
  EffectFence fence;
  for (const auto& [topic, id] : ids) {
    const EffectFence::Topic& read = remains.positions[topic];
    fence.topics[topic] = read.id == id ? read : EffectFence::Topic{id};
  }
  if (!waits_for_watermark(plan, effect)) return fence;
  const Subtopology& home = *std::ranges::find_if(
      plan.subtopologies(), [&](const Subtopology& each) { return std::ranges::count(each.nodes, effect) > 0; });
  fence.watermarks = remains.watermarks[effect];
  fence.watermarks.resize(
      std::max({std::size_t{1}, fence.watermarks.size(), remains.positions[home.inputs.front().topic].offsets.size()}),
      millis(time_before_all));
  return fence;
}

}  // namespace

EffectFences read_ledger(const Plan& plan, const TopicIds& ids, const ReadWhole& read) {
  EffectFences begun;
  EffectFences fences;
  read(plan.ledger_topic(), [&](std::int32_t, const RawRecord& raw) {
    wire::Reader reader(raw.value.value_or(""));
    check_format(reader.byte(), ledger_format, "the ledger of effects");
    LedgerPage page;
    read_stored(type_of<LedgerPage>(), reader.rest(), &page);
    const std::string name(raw.key.value_or(""));
    EffectFence& fence = begun[name];
    if (page.is_first) fence = {std::move(page.topics), std::move(page.watermarks)};
    fence.unfinished.insert(page.unfinished.begin(), page.unfinished.end());
    if (page.is_last) fences[name] = fence;
  });
  for (auto& [name, fence] : fences) {
    for (const auto& [topic, id] : ids) {
      if (fence.topics[topic].id != id) fence.topics[topic] = {id};
    }
  }
  return fences;
}

void write_ledger(const EffectFences& fences, OutputTopic& ledger) {
  for (const auto& [name, fence] : fences) {
    LedgerPage page{true, false, fence.topics, fence.watermarks};
    const auto turn_page = [&] {
      std::string value(1, static_cast<char>(ledger_format));
      append_stored(type_of<LedgerPage>(), &page, value);
      ledger.write({.key = name, .value = value, .partition = 0});
      page = {.is_first = false};
    };
    for (const auto& place : fence.unfinished) {
      if (page.unfinished.size() == places_on_a_page) turn_page();
      page.unfinished.emplace_back(place);
    }
    page.is_last = true;
    turn_page();
  }
}

EffectFences fences_at(const Plan& plan, const std::map<std::string, EffectFence::Topic>& offsets, Time time) {
  EffectFences fences;
  for (const std::size_t effect : plan.effects()) {
    EffectFence& fence = fences[effect_name(plan, effect)];
    fence.topics.insert(offsets.begin(), offsets.end());
    if (waits_for_watermark(plan, effect)) fence.watermarks = {millis(time)};
  }
  return fences;
}

EffectFences fences_around_handled(const Plan& plan, const TopicIds& ids, const ReadWhole& read) {
  EffectFences earlier = read_ledger(plan, ids, read);
  Remains remains(plan, read);
  EffectFences fences;
  for (const std::size_t effect : plan.effects()) {
    const EffectFence& old = earlier[effect_name(plan, effect)];
    EffectFence& fence = fences[effect_name(plan, effect)] = fence_of_life(plan, effect, ids, remains);

    // What an earlier life left unfinished stays so, unless this one has come past it.
    for (const auto& [place, acts_at] : old.unfinished) {
      if (!fence.covers(origin_at(place), time_at(acts_at), EffectFence::any_task)) fence.unfinished[place] = acts_at;
    }
    for (const std::size_t node : plan.upstream_of(effect)) {
      for (const Remains::Unfinished& record : remains.unfinished[node])
        leave_unfinished(record, node == effect, old, fence);
    }

    for (const auto& [topic, before] : old.topics) {
      if (ids.contains(topic)) raise_each(fence.topics[topic].offsets, before.offsets, 0);
    }
    if (fence.watermarks.empty() || old.watermarks.empty()) continue;
    const bool same_tasks = old.watermarks.size() == fence.watermarks.size();
    raise_each(fence.watermarks,
               same_tasks ? old.watermarks : std::vector(fence.watermarks.size(), std::ranges::min(old.watermarks)), 0);
  }
  return fences;
}

}  // namespace millrace::detail
