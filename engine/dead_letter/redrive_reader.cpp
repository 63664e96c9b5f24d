// On a topic of resent dead letters, a record's value is the dead letter, and its key says where that is on the
// dead-letter topic.
//
// A task keeps its progress in one entry, in part 'R' of the store with an empty name. The entry's first mark is the
// next offset to read, and its object is the topic's id.
#include <millrace/engine/dead_letter/redrive_reader.hpp>

#include <millrace/codec/json/opaque.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

namespace {

constexpr char redrive_progress_part = 'R';

}  // namespace

std::optional<std::int64_t> RedriveReader::offset_in(std::string_view store, char part, const StoredValue& value) {
  return store.empty() && part == redrive_progress_part ? std::optional(value.marks[0]) : std::nullopt;
}

RedriveReader::RedriveReader(const TaskContext& context, const Subtopology& subtopology)
    : context_(context),
      progress_(context.state.open("", redrive_progress_part, object_type<std::string>())),
      state_id_(context.environment.topics.input(subtopology.changelog).traits().id) {
  InputTopic& topic = context.environment.topics.input(subtopology.resent);
  topic_id_ = topic.traits().id;
  Entry* saved = progress_.find("");
  const bool resumes = saved != nullptr && saved->as<std::string>() == topic_id_;
  reader_ = topic.open({.partition = context.partition, .offset = resumes ? saved->marks[0] : 0});
}

bool RedriveReader::pull(Callback<const DeadLetter&> take, Callback<const Correction&> correct) {
  const Batch batch = held_ ? *std::exchange(held_, std::nullopt) : reader_->read(1);
  if (batch.records.empty()) return false;
  if (const auto correction = Correction::in(batch.records.front()); correction && correction->state == state_id_)
    correct(*correction);
  const auto dead_letter =
      read_dead_letter(batch.records.front().value.value_or(""), context_.environment.plan.app_id());
  try {
    // A dead letter on its way to late() has already had its state id checked, by the task that its place names.
    if (dead_letter && dead_letter->record &&
        (dead_letter->place.state == state_id_ || dead_letter->place.input == to_late))
      take(*dead_letter);
  } catch (const SchemaAwaited&) {
    held_ = batch;
    return false;
  }
  Entry& saved = progress_.update("");
  saved.marks[0] = batch.position;
  saved.as<std::string>() = topic_id_;
  return true;
}

RedrivenRecord::RedrivenRecord(const DeadLetter& dead_letter) : raw_(dead_letter.origin.offset) {
  const DeadLetter::Contents& record = *dead_letter.record;
  headers_.reserve(record.headers.size());
  for (const DeadLetter::Header& header : record.headers)
    headers_.push_back({keep(header.name).value_or(""), keep(header.value)});
  raw_.key = keep(record.key);
  raw_.value = keep(record.payload);
  raw_.timestamp = record.timestamp;
  raw_.headers = Headers(headers_);
}

std::optional<std::string_view> RedrivenRecord::keep(const Json& bytes) {
  if (bytes.is_null()) return std::nullopt;
  return texts_.emplace_back(opaque_from(bytes));
}

RedrivenKeyedRecord::RedrivenKeyedRecord(const ObjectType& keys, const ObjectType& values, const std::string& keyed,
                                         Time watermark) try
    : KeyedRecord(keys, values, keyed) {
  info().watermark = watermark;
} catch (const Error& error) {
  throw CannotRedrive(std::string("its record does not fit the types that the program now has there: ") + error.what());
}

const std::string& stored_in(const DeadLetter& dead_letter) {
  if (!dead_letter.record->stored) throw CannotRedrive("its record's stored form is missing");
  return dead_letter.record->stored->data;
}

}  // namespace millrace::detail
