#include <millrace/engine/dead_letter/listing.hpp>

#include <algorithm>
#include <set>

#include <fmt/format.h>

namespace millrace::detail {
namespace {

const Subtopology* home_of(const Plan& plan, const DeadLetter::Place& place) {
  const auto found = std::ranges::find(plan.subtopologies(), place.subtopology, &Subtopology::name);
  if (found == plan.subtopologies().end()) return nullptr;
  const auto count = place.is_store ? std::ranges::count(found->stores, place.name, &StoreDescription::name)
                                    : std::ranges::count(found->inputs, place.name, &PlannedInput::topic);
  return count > 0 ? &*found : nullptr;
}

ListedDeadLetter::Status status_of(const Plan& plan, const DeadLetter& dead_letter,
                                   const std::map<std::string, std::string>& state_ids) {
  const Subtopology* home = home_of(plan, dead_letter.place);
  if (home == nullptr || state_ids.at(home->name) != dead_letter.place.state) return ListedDeadLetter::Status::outdated;
  const bool from_source = !dead_letter.place.is_store && dead_letter.place.name == dead_letter.origin.topic;
  return dead_letter.record || from_source ? ListedDeadLetter::Status::waiting : ListedDeadLetter::Status::empty;
}

// Whether the record is a table's row, which a later row can supersede. A record that failed at an effect or a lookup
// does not count, because its call is due whatever has happened to the row since.
bool is_row(const Plan& plan, const DeadLetter& dead_letter) {
  const std::optional<std::size_t> node =
      dead_letter.place.is_store ? plan.node_of_store(dead_letter.place.name) : std::nullopt;
  if (node && plan.graph().operator_at({*node}).external_calls) return false;
  return std::ranges::any_of(plan.graph().sources(), [&](const SourceNode* source) {
    return source->topic == dead_letter.origin.topic && source->kind != SourceNode::Kind::stream;
  });
}

// Marks the rows for which the topic has a later record with the same Kafka key. A row that is no longer in the topic
// has been compacted away, so it is superseded too.
void find_superseded(const std::string& topic, std::vector<ListedDeadLetter>& rows, const ReadWhole& read) {
  std::multimap<std::pair<std::int32_t, std::int64_t>, ListedDeadLetter*> by_origin;
  for (ListedDeadLetter& row : rows) {
    row.status = ListedDeadLetter::Status::superseded;
    by_origin.emplace(std::pair(row.dead_letter.origin.partition, row.dead_letter.origin.offset), &row);
  }
  std::multimap<std::pair<std::int32_t, std::string>, ListedDeadLetter*> newest;
  read(topic, [&](std::int32_t partition, const RawRecord& raw) {
    const std::pair key(partition, std::string(raw.key.value_or("")));
    for (auto [row, end] = newest.equal_range(key); row != end; row = newest.erase(row))
      row->second->status = ListedDeadLetter::Status::superseded;
    for (auto [row, end] = by_origin.equal_range({partition, raw.offset}); row != end; ++row) {
      row->second->status = ListedDeadLetter::Status::waiting;
      if (raw.key) newest.emplace(key, row->second);
    }
  });
}

// The key includes the date, because a dead-letter topic that is created again reuses its offsets.
std::string resent_key(const ListedDeadLetter& dead) {
  return fmt::format("{}@{}", dead.id, millis(dead.dead_letter.date));
}

}  // namespace

void list_dead_letters(const Plan& plan, const ReadWhole& read, const IdOfTopic& id_of,
                       const std::function<void(ListedDeadLetter&)>& visit) {
  std::set<std::string> resent;
  std::map<std::string, std::string> state_ids;
  for (const Subtopology& subtopology : plan.subtopologies()) {
    if (subtopology.resent.empty()) return;
    state_ids[subtopology.name] = id_of(subtopology.changelog);
    read(subtopology.resent, [&](std::int32_t, const RawRecord& raw) { resent.emplace(raw.key.value_or("")); });
  }
  std::map<std::string, std::vector<ListedDeadLetter>> rows;
  for (const std::string& topic : plan.dead_letter_topics()) {
    read(topic, [&](std::int32_t partition, const RawRecord& raw) {
      std::optional<DeadLetter> dead_letter = read_dead_letter(raw.value.value_or(""), plan.app_id());
      if (!dead_letter) return;
      ListedDeadLetter dead{.id = fmt::format("{}:{}:{}", topic, partition, raw.offset),
                            .dead_letter = std::move(*dead_letter)};
      dead.status = resent.contains(resent_key(dead)) ? ListedDeadLetter::Status::resent
                                                      : status_of(plan, dead.dead_letter, state_ids);
      const bool may_be_superseded = dead.status == ListedDeadLetter::Status::waiting && is_row(plan, dead.dead_letter);
      may_be_superseded ? rows[dead.dead_letter.origin.topic].push_back(dead) : visit(dead);
    });
  }
  for (auto& [topic, topic_rows] : rows) {
    find_superseded(topic, topic_rows, read);
    std::ranges::for_each(topic_rows, visit);
  }
}

void resend(const Plan& plan, const ListedDeadLetter& dead, Topics& topics) {
  const DeadLetter& dead_letter = dead.dead_letter;
  topics.output(home_of(plan, dead_letter.place)->resent)
      .write({.key = resent_key(dead), .value = to_json(dead_letter), .partition = dead_letter.place.task});
}

std::size_t resend_waiting(const Plan& plan, const ReadWhole& read, Topics& topics) {
  std::size_t sent = 0;
  const auto id_of = [&](const std::string& topic) { return topics.input(topic).traits().id; };
  list_dead_letters(plan, read, id_of, [&](const ListedDeadLetter& dead) {
    if (dead.status != ListedDeadLetter::Status::waiting) return;
    resend(plan, dead, topics);
    ++sent;
  });
  return sent;
}

}  // namespace millrace::detail
