#include <millrace/engine/letters/dead_letters.hpp>

#include <algorithm>
#include <set>

#include <fmt/format.h>

namespace millrace::detail {
namespace {

const Subtopology* home_of(const Plan& plan, const Letter::Place& place) {
  const auto found = std::ranges::find(plan.subtopologies(), place.subtopology, &Subtopology::name);
  if (found == plan.subtopologies().end()) return nullptr;
  const auto count = place.is_store ? std::ranges::count(found->stores, place.name, &StoreDescription::name)
                                    : std::ranges::count(found->inputs, place.name, &PlannedInput::topic);
  return count > 0 ? &*found : nullptr;
}

DeadLetter::Status status_of(const Plan& plan, const Letter& letter,
                             const std::map<std::string, std::string>& state_ids) {
  const Subtopology* home = home_of(plan, letter.place);
  if (home == nullptr || state_ids.at(home->name) != letter.place.state) return DeadLetter::Status::outdated;
  const bool from_source = !letter.place.is_store && letter.place.name == letter.origin.topic;
  return letter.record || from_source ? DeadLetter::Status::waiting : DeadLetter::Status::empty;
}

// With its date, as a dead-letter topic that is made anew uses its offsets again.
std::string resent_key(const DeadLetter& dead) { return fmt::format("{}@{}", dead.id, millis(dead.letter.date)); }

}  // namespace

void list_dead_letters(const Plan& plan, const ReadWhole& read, const IdOfTopic& id_of,
                       const std::function<void(DeadLetter&)>& visit) {
  std::set<std::string> resent;
  std::map<std::string, std::string> state_ids;
  for (const Subtopology& subtopology : plan.subtopologies()) {
    if (subtopology.resent.empty()) return;
    state_ids[subtopology.name] = id_of(subtopology.changelog);
    read(subtopology.resent, [&](std::int32_t, const RawRecord& raw) { resent.emplace(raw.key.value_or("")); });
  }
  for (const std::string& topic : plan.dead_letter_topics()) {
    read(topic, [&](std::int32_t partition, const RawRecord& raw) {
      std::optional<Letter> letter = read_letter(raw.value.value_or(""), plan.app_id());
      if (!letter) return;
      DeadLetter dead{.id = fmt::format("{}:{}:{}", topic, partition, raw.offset), .letter = std::move(*letter)};
      dead.status =
          resent.contains(resent_key(dead)) ? DeadLetter::Status::resent : status_of(plan, dead.letter, state_ids);
      visit(dead);
    });
  }
}

void resend(const Plan& plan, const DeadLetter& dead, Topics& topics) {
  const Letter& letter = dead.letter;
  topics.output(home_of(plan, letter.place)->resent)
      .write({.key = resent_key(dead), .value = to_json(letter), .partition = letter.place.task});
}

}  // namespace millrace::detail
