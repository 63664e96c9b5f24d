// The parts of the store:
//
//   'q'  key: the record's effective time, its origin, its input, and a sequence number that tells equal keys apart,
//   all
//        sortable; marks: the input; object: a string, the keyed record (engine/graph/packed_record.cpp)
//   'z'  key: an input as a varint, a row's key, and for `future_rows` the row's topic and partition; object: a string,
//        the key in 'q' of the last such row that is held
//
// An input of `arrivals` has only one entry in 'z', without a row's key. Its keys in 'q' have no origin.
#include <millrace/engine/operators/timers/held_records.hpp>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/dead_letter/redrive_reader.hpp>
#include <millrace/engine/dead_letter/savepoint.hpp>

namespace millrace::detail {
namespace {

void increment_sequence(std::string& queue_key) {
  const std::size_t at = queue_key.size() - wire::sortable_size;
  wire::put_sortable(wire::get_sortable(queue_key, at) + 1, &queue_key[at]);
}

}  // namespace

HeldRecords::HeldRecords(const TaskContext& context, const std::string& name, const ObjectType& keys,
                         const std::vector<InputSpec>& inputs)
    : context_(context),
      name_(name),
      keys_(keys),
      inputs_(inputs),
      queue_(context.state.open(name, queue_part, object_type<std::string>())),
      last_rows_(context.state.open(name, 'z', object_type<std::string>())),
      key_object_(keys) {
  for (const InputSpec& spec : inputs) unpacked_.emplace_back(*spec.values, true);
  std::ignore = queue_.first_before(time_after_all);
  queue_.close_cursor();
}

std::string_view HeldRecords::last_row_key(std::string_view key, const Origin& origin, int input) {
  last_row_key_.clear();
  wire::append_varint(input, last_row_key_);
  if (inputs_[input].kind != InputSpec::Kind::arrivals) last_row_key_.append(key);
  if (inputs_[input].kind == InputSpec::Kind::future_rows)
    append_origin({origin.topic, origin.partition}, last_row_key_);
  return last_row_key_;
}

void HeldRecords::hold(const Record& record, int input) {
  key_.clear();
  append_ordered(keys_.layout(), record.key, key_);
  if (inputs_[input].kind == InputSpec::Kind::arrivals) {
    TimeQueue::key_at(time_before_all, queue_key_);
  } else {
    append_origin(record.info.origin, TimeQueue::key_at(record.effective_time(), queue_key_));
  }
  queue_key_.push_back(static_cast<char>(input));
  wire::append_sortable(0, queue_key_);
  std::string* last = nullptr;
  if (inputs_[input].kind != InputSpec::Kind::records) {
    last = &last_rows_.update(last_row_key(key_, record.info.origin, input)).as<std::string>();
    if (queue_key_ < *last) queue_key_ = *last;
  }
  while (queue_.has(queue_key_)) increment_sequence(queue_key_);
  if (last != nullptr) *last = queue_key_;

  pack(record, inputs_[input].values->layout(), bytes_);
  Entry& entry = queue_.add(queue_key_);
  entry.marks[0] = input;
  auto& stored = entry.as<std::string>();
  stored.reserve(key_.size() + bytes_.size() + 2);
  wire::append_bytes(key_, stored);
  stored += bytes_;
}

void HeldRecords::requeue(const std::string& keyed, int input, Time watermark) {
  hold(RedrivenKeyedRecord(keys_, *inputs_.at(input).values, keyed, watermark).get(), input);
}

void HeldRecords::take_origin_of(std::string_view queue_key, Origin& origin) {
  const std::int64_t number = wire::get_sortable(queue_key, queue_key.size() - wire::sortable_size);
  if (number == 0) return;
  wire::Reader reader(queue_key.substr(wire::sortable_size));
  read_ordered(type_of<decltype(origin_)>(), reader, &origin_);
  wire::append_sortable(number, std::get<3>(origin_));
  origin = view_of(origin_);
}

void HeldRecords::release(const Release& release) {
  Entry& entry = queue_.front();
  const auto input = static_cast<int>(entry.marks[0]);
  // Only a savepoint needs the entry intact, to restore it after a rollback and to recognize the record again.
  if (context_.savepoint == nullptr) {
    bytes_.swap(entry.as<std::string>());
  } else {
    bytes_ = entry.as<std::string>();
    released_ = entry.key();
  }
  wire::Reader reader(bytes_);
  const std::string_view key = reader.bytes();
  read_ordered(keys_.layout(), key, key_object_.get());
  Unpacked& record = unpacked_[input];
  record.read(reader.rest());
  if (inputs_[input].kind != InputSpec::Kind::records) {
    record.info.watermark = std::max(record.info.watermark, TimeQueue::time_of(entry.key()));
    Entry* last = last_rows_.find(last_row_key(key, record.info.origin, input));
    if (last != nullptr && last->as<std::string>() == entry.key()) last_rows_.erase(*last);
  }
  if (inputs_[input].kind == InputSpec::Kind::rows) take_origin_of(entry.key(), record.info.origin);
  queue_.pop();
  const Record whole{record.info, key_object_.get(), record.value};
  Savepoint::release(context_, {name_, released_, whole, keys_.layout(), inputs_[input].values->layout(), input},
                     [&] { release(whole, input); });
}

}  // namespace millrace::detail
