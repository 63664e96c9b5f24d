#include <millrace/engine/dead_letter/writer.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/json/json_writer.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/graph/packed_record.hpp>

namespace millrace::detail {
namespace {

// Error messages are cut to this length, so that no exception of the user's can make a dead letter too large for its
// topic.
constexpr std::size_t longest_error = 4096;
// Bytes reserved for the key that is added when a dead letter is resent.
constexpr std::size_t longest_key = 320;

DeadLetter::Place place_of(const TaskContext& context, const Failure& failure) {
  const Environment& environment = context.environment;
  const Subtopology& subtopology = environment.plan.subtopology_of(failure.node);
  const OperatorNode* op = environment.plan.graph().nodes[failure.node].as_operator();
  return {op != nullptr,
          op != nullptr ? op->stores.front().name
                        : std::ranges::find(subtopology.inputs, failure.node, &PlannedInput::node)->topic,
          failure.input,
          subtopology.name,
          context.partition,
          environment.live() ? environment.topics.input(subtopology.changelog).traits().id : ""};
}

bool fits(const OutputTopic& topic, const std::string& json) {
  try {
    topic.check({.key = std::string(longest_key, ' '), .value = json});
    return json.size() <= max_record_bytes;
  } catch (const Error&) {
    return false;
  }
}

// Drops what a dead letter that is too large can do without. A source's record can be read again, and a record that
// awaits a retry is in its store. Any other record needs its stored form.
void shorten(DeadLetter& dead_letter) {
  if (!dead_letter.record || !dead_letter.record->stored) return dead_letter.record.reset();
  dead_letter.record->key = Json();
  dead_letter.record->payload = Json();
  dead_letter.record->headers.clear();
}

// Messages show a record's values in double quotes, within which a backslash escapes the next byte.
std::string without_quoted_values(std::string_view error) {
  std::string kept;
  for (std::size_t index = 0; index < error.size(); ++index) {
    kept += error[index];
    if (error[index] != '"') continue;
    for (++index; index < error.size() && error[index] != '"';) index += error[index] == '\\' ? 2 : 1;
    kept += "...\"";
  }
  return kept;
}

void write_to_topic(const TaskContext& context, const std::string& name, DeadLetter dead_letter) {
  if (context.environment.plan.failures().origin_only) dead_letter.error = without_quoted_values(dead_letter.error);
  OutputTopic& topic = context.output(name);
  std::string json = to_json(dead_letter);
  if (!fits(topic, json)) {
    shorten(dead_letter);
    json = to_json(dead_letter);
    if (dead_letter.record && !fits(topic, json)) {
      throw SystemFault(fmt::format(
          "a dead letter of {} bytes does not fit topic '{}', and its record could not be sent back without it. Raise "
          "the topic's max.message.bytes (no dead letter can exceed 16 MiB); or, to give such records up, pass "
          "--dead-letter-origin-only. The record has failed because {}",
          json.size(), name, dead_letter.error));
    }
  }
  topic.write({.value = json});
  if (dead_letter.retry_at) return;
  const auto& [origin_topic, partition, offset] = dead_letter.origin;
  context.environment.notify(&TaskListener::on_bad_record, Origin{origin_topic, partition, offset}, dead_letter.error);
  const std::uint64_t count = ++context.counters.dead_letters;
  log::write(log::worth_repeating(count) ? log::Level::warning : log::Level::debug,
             fmt::format("dead letter {} goes to '{}': {}", count, name, dead_letter.error));
}

void build_and_write(const TaskContext& context, const Failure& failure, const Origin& origin,
                     std::string_view correlation_id, std::optional<DeadLetter::Contents> contents) {
  const Plan& plan = context.environment.plan;
  const Time now = context.environment.clock.now();
  DeadLetter dead_letter{.format = dead_letter_format,
                         .error = failure.error.substr(0, longest_error),
                         .consumer = plan.app_id(),
                         .date = now,
                         .attempts = failure.attempts,
                         .origin = {std::string(origin.topic), origin.partition, origin.offset},
                         .place = place_of(context, failure)};
  if (!correlation_id.empty()) dead_letter.correlation_id = correlation_id.substr(0, longest_error);
  if (failure.retry_after) dead_letter.retry_at = now + *failure.retry_after;
  if (!plan.failures().origin_only) dead_letter.record = std::move(contents);

  const FailureTopics& topics = plan.failure_topics(origin.topic, failure.node);
  const std::string name = failure.retry_after ? topics.retry_after(*failure.retry_after) : topics.dead;
  write_to_topic(context, name, std::move(dead_letter));
}

Json as_json_text(const Type& type, const void* object) {
  if (object == nullptr) return {};
  if (type.kind == Kind::string) return as<std::string>(object);
  std::string json;
  append_json(type, object, json);
  return json;
}

}  // namespace

void write_dead_letter(const TaskContext& context, const Failure& failure, const Origin& origin, const RawRecord& raw,
                       std::string_view correlation_id) {
  build_and_write(context, failure, origin, correlation_id,
                  raw.damage.empty() ? std::optional(contents_of(raw)) : std::nullopt);
}

void write_dead_letter(const TaskContext& context, const Failure& failure, const Record& record, const Type& keys,
                       const Type& values) {
  const RecordInfo& info = record.info;
  DeadLetter::Contents contents{as_json_text(keys, info.has_key ? record.key : nullptr),
                                dead_letter_headers(info.headers), as_json_text(values, record.value)};
  if (info.time != time_before_all) contents.timestamp = info.time;
  if (!failure.retry_after) pack_keyed(record, keys, values, contents.stored.emplace().data);
  build_and_write(context, failure, info.origin, info.correlation_id, std::move(contents));
}

void rewrite_dead_letter(const TaskContext& context, std::size_t node, DeadLetter dead_letter, std::string_view why) {
  dead_letter.error =
      fmt::format("the record from {} was sent back, but {}",
                  to_string(Origin{dead_letter.origin.topic, dead_letter.origin.partition, dead_letter.origin.offset}),
                  why)
          .substr(0, longest_error);
  dead_letter.date = context.environment.clock.now();
  ++dead_letter.attempts;
  if (dead_letter.place.input == to_late) dead_letter.place.input = 0;
  const std::string& name = context.environment.plan.failure_topics(dead_letter.origin.topic, node).dead;
  write_to_topic(context, name, std::move(dead_letter));
}

}  // namespace millrace::detail
