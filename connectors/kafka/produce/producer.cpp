#include <millrace/connectors/kafka/produce/producer.hpp>

#include <algorithm>
#include <random>

#include <fmt/format.h>

#include <millrace/connectors/kafka/client/connections.hpp>
#include <millrace/core/log.hpp>
#include <millrace/core/thread_progress.hpp>
#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/io/partitioner.hpp>

namespace millrace::detail::kafka {
namespace {

constexpr int call_timeout_ms = 5000;
constexpr int start_timeout_ms = 700;
constexpr std::uint32_t writes_between_polls = 256;
constexpr std::size_t keyless_records_in_a_row = 1000;
// This is the default of Java's producer, which `partition_for` computes too.
constexpr const char* usual_partitioner = "murmur2_random";

Properties default_properties(Properties properties, bool transactional, Duration transaction_timeout) {
  properties.insert({{"partitioner", usual_partitioner},
                     {"compression.type", "lz4"},
                     // A transactional producer hands over whole batches, and this is time enough to do that.
                     {"linger.ms", transactional ? "10" : "20"},
                     {"queue.buffering.max.kbytes", "16384"},
                     {"queue.buffering.max.messages", "50000"}});
  if (transactional) properties["transaction.timeout.ms"] = std::to_string(transaction_timeout.count());
  return properties;
}

// librdkafka points into the send buffer, so the client owns it.
template <class Produce>
SendBuffer& make_send_buffer(Client& client, Produce produce) {
  const auto buffer = std::make_shared<SendBuffer>(client, std::move(produce));
  client.keep_until_closed(buffer);
  return *buffer;
}

Properties fixed_properties(const std::optional<std::string>& transactional_id) {
  Properties properties{{"enable.idempotence", "true"}, {"delivery.report.only.error", "false"}};
  if (transactional_id) properties["transactional.id"] = *transactional_id;
  return properties;
}

// librdkafka sends one request for each partition, and limits an idempotent producer to five requests in flight to a
// broker. A commit of 500 partitions would then take 100 round trips. Kafka's real limit is five for each partition,
// which librdkafka also observes, so the limit for each broker can be lifted. librdkafka validates the setting only
// when the client is created, and reads it again for each new connection.
void allow_many_requests_in_flight(const Client& client) { client.change_number("max.in.flight", 1000); }

rd_kafka_headers_t* copy_headers(std::span<const Header> headers) {
  if (headers.empty()) return nullptr;
  rd_kafka_headers_t* copy = rd_kafka_headers_new(headers.size());
  for (const Header& header : headers) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given.
    rd_kafka_header_add(copy, header.name.data(), std::ssize(header.name),
                        header.value ? header.value->data() : nullptr, header.value ? std::ssize(*header.value) : 0);
  }
  return copy;
}

PartitionList list_of(std::span<const InputOffset> offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const InputOffset& input : offsets) {
    rd_kafka_topic_partition_t* added =
        rd_kafka_topic_partition_list_add(list.get(), input.topic.c_str(), input.partition);
    added->offset = input.offset;
    if (input.metadata.empty()) continue;
    added->metadata_size = input.metadata.size();
    added->metadata = rd_kafka_mem_malloc(nullptr, added->metadata_size);  // The list frees it.
    input.metadata.copy(static_cast<char*>(added->metadata), added->metadata_size);
  }
  return list;
}

GroupMetadata copy_of(const rd_kafka_consumer_group_metadata_t& member) {
  return GroupMetadata(rd_kafka_consumer_group_metadata_new_with_genid(
      rd_kafka_consumer_group_metadata_group_id(&member), rd_kafka_consumer_group_metadata_generation_id(&member),
      rd_kafka_consumer_group_metadata_member_id(&member),
      rd_kafka_consumer_group_metadata_group_instance_id(&member)));
}

// Whether this error is only a result of an earlier failure of the whole transaction.
bool is_consequence(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__PURGE_QUEUE || code == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT ||
         code == RD_KAFKA_RESP_ERR__STATE;
}

}  // namespace

Producer::Producer(const KafkaSettings& settings, const std::optional<std::string>& transactional_id,
                   Duration transaction_timeout)
    : transactional_id_(transactional_id),
      client_(std::make_shared<Client>(
          RD_KAFKA_PRODUCER, settings,
          default_properties(settings.send_queue, transactional_id.has_value(), transaction_timeout),
          fixed_properties(transactional_id), static_cast<Deliveries*>(this))),
      send_buffer_(make_send_buffer(*client_, [this](SendBuffer::Partition& partition, const OutRecord& record) {
        produce(partition.topic, record, &partition);
      })) {
  client_->report_warnings();
  const auto limits_requests = [](const auto& property) { return property.first.starts_with("max.in.flight"); };
  if (transactional_id && std::ranges::none_of(settings.properties, limits_requests))
    allow_many_requests_in_flight(*client_);
}

bool Producer::start() {
  needs_replacing_ = true;
  // The broker refuses this request while it aborts a predecessor's transaction, and librdkafka would retry only after
  // 500 ms. Each new call makes librdkafka retry at once, so the timeouts start short.
  Failure failure;
  for (int timeout_ms = 20; timeout_ms <= start_timeout_ms; timeout_ms += timeout_ms / 2) {
    failure.reset(rd_kafka_init_transactions(client_->get(), timeout_ms));
    if (!failure || rd_kafka_error_is_retriable(failure.get()) == 0) break;
  }
  client_->poll();
  if (failure && rd_kafka_error_is_retriable(failure.get()) == 0) {
    fail(fmt::format("start transactions as '{}'", *transactional_id_), rd_kafka_error_code(failure.get()),
         rd_kafka_error_string(failure.get()));
  }
  needs_replacing_ = failure != nullptr;
  return !needs_replacing_;
}

Producer::~Producer() {
  rd_kafka_purge(client_->get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  client_->poll();
}

Producer::Target& Producer::target(const std::string& topic, std::int32_t partitions) {
  Target& target = targets_[topic];
  if (target.handle) return target;
  target = {.name = topic, .handle = client_->topic(topic), .keyless_records = std::random_device()()};
  targets_by_handle_[target.handle.get()] = &target;
  if (partitions == 0 || client_->property("partitioner") != usual_partitioner) {
    target.partitions.push_back(&send_buffer_.add_partition(target.handle.get(), RD_KAFKA_PARTITION_UA));
    return target;
  }
  for (std::int32_t number = 0; number < partitions; ++number)
    target.partitions.push_back(&send_buffer_.add_partition(target.handle.get(), number));
  return target;
}

Duration Producer::transaction_timeout() const {
  return Duration(std::stoll(client_->property("transaction.timeout.ms")));
}

std::size_t Producer::largest_record() const { return std::stoull(client_->property("message.max.bytes")); }

void Producer::begin() {
  if (in_transaction_ || !transactional_id_) return;
  call_with_retries("begin a transaction", [&] { return rd_kafka_begin_transaction(client_->get()); });
  in_transaction_ = true;
  for (auto& [name, target] : targets_) target.written.clear();
}

// Clamps the event time to between 1 ms and now. librdkafka replaces a timestamp of 0 with the wall clock's time, and
// Kafka refuses one that is over an hour ahead.
std::int64_t Producer::timestamp_of(const OutRecord& record) {
  if (!record.time) return 0;
  if (*record.time > clock_was_) clock_was_ = SystemClock().now();
  return std::max<std::int64_t>(1, millis(std::min(*record.time, clock_was_)));
}

void Producer::write(Target& target, const OutRecord& record) {
  begin();
  transactional_id_ ? send_buffer_.add(partition_of(target, record), record)
                    : produce(target.handle.get(), record, nullptr);
  if (++writes_ % writes_between_polls == 0) client_->poll();
}

SendBuffer::Partition& Producer::partition_of(Target& target, const OutRecord& record) {
  const auto count = static_cast<std::int32_t>(target.partitions.size());
  if (count == 1) return *target.partitions.front();
  if (record.partition) return *target.partitions[checked_partition(*record.partition, count)];
  if (record.key) return *target.partitions[partition_for(*record.key, count)];
  return *target.partitions[++target.keyless_records / keyless_records_in_a_row % count];
}

// `buffered` is the partition of the send buffer that holds the record, or null if librdkafka has to copy the record.
void Producer::produce(rd_kafka_topic_t* topic, const OutRecord& record, SendBuffer::Partition* buffered) {
  const std::int32_t partition =
      record.partition.value_or(buffered != nullptr ? buffered->number : RD_KAFKA_PARTITION_UA);
  const std::string_view key = record.key.value_or(std::string_view());
  const std::string_view value = record.value.value_or(std::string_view());
  Owned<rd_kafka_headers_t, rd_kafka_headers_destroy> headers(copy_headers(record.headers));
  const std::array<rd_kafka_vu_t, 8> fields{{
      {RD_KAFKA_VTYPE_RKT, {.rkt = topic}},
      {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition}},
      {RD_KAFKA_VTYPE_MSGFLAGS, {.i = buffered != nullptr ? 0 : RD_KAFKA_MSG_F_COPY}},
      {RD_KAFKA_VTYPE_KEY, {.mem = {const_cast<char*>(key.data()), key.size()}}},
      {RD_KAFKA_VTYPE_VALUE, {.mem = {const_cast<char*>(value.data()), value.size()}}},
      {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = timestamp_of(record)}},
      {RD_KAFKA_VTYPE_OPAQUE, {.ptr = buffered}},
      {RD_KAFKA_VTYPE_HEADERS, {.headers = headers.get()}},
  }};
  for (bool was_empty = false;; was_empty = rd_kafka_outq_len(client_->get()) == 0) {
    const Failure failure(rd_kafka_produceva(client_->get(), fields.data(), fields.size() - (headers ? 0 : 1)));
    if (!failure) break;
    const rd_kafka_resp_err_t code = rd_kafka_error_code(failure.get());
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || was_empty) {
      fail(fmt::format("write {} bytes to topic '{}'", key.size() + value.size(), rd_kafka_topic_name(topic)), code,
           rd_kafka_err2str(code));
    }
    client_->poll(10);
    thread_progress.beat();
  }
  std::ignore = headers.release();  // The message owns them now.
}

void Producer::delivered(const rd_kafka_message_t& message) noexcept {
  if (message._private != nullptr) send_buffer_.on_report(*static_cast<SendBuffer::Partition*>(message._private));
  Target& target = *targets_by_handle_.find(message.rkt)->second;
  if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
    OffsetRange& range = target.written.try_emplace(message.partition, message.offset).first->second;
    range = {std::min(range.begin, message.offset), std::max(range.end, message.offset + 1)};
  } else if (undelivered_to_ == nullptr || (is_consequence(undelivered_) && !is_consequence(message.err))) {
    undelivered_ = message.err;
    undelivered_to_ = &target;
  }
}

void Producer::flush() {
  for (bool any_left = true; any_left;) {
    any_left = send_buffer_.send_runs();
    while (rd_kafka_flush(client_->get(), call_timeout_ms) != RD_KAFKA_RESP_ERR_NO_ERROR) {
      log::warning("still waiting for Kafka to take what was written");
      thread_progress.beat();
      needs_replacing_ = true;
    }
    if (undelivered_to_ != nullptr) fail("write", undelivered_, rd_kafka_err2str(undelivered_));
  }
}

// librdkafka, up to 2.16 at least, sets no timer while this call waits for the group's coordinator, whatever timeout it
// is given. It looks for the coordinator again only when one of its connections comes up or ends. If the coordinator
// that it has cached has left the cluster, that may never happen, so an idle connection is shut down to prompt it. If
// the call still does not return, the client is abandoned, and the next producer fences it.
void Producer::send_offsets(std::span<const InputOffset> offsets, const rd_kafka_consumer_group_metadata_t& member) {
  const auto wake_client = [&] {
    client_->poll();
    if (rd_kafka_outq_len(client_->get()) == 0) Connections::of_process().shut_down_idle_one_of(*client_);
  };
  begin();
  client_->poll();
  send_buffer_.send_runs();
  call_with_retries("commit the input offsets", [&] {
    auto call = [client = client_, list = list_of(offsets), sender = copy_of(member)] {
      return Failure(rd_kafka_send_offsets_to_transaction(client->get(), list.get(), sender.get(), call_timeout_ms));
    };
    std::optional<Failure> answer =
        caller_.call(transaction_timeout() + Duration(call_timeout_ms), std::move(call), wake_client);
    if (answer) return answer->release();
    needs_replacing_ = true;
    throw TransactionLost("cannot commit the input offsets: the Kafka client has not returned from the call");
  });
}

void Producer::commit() {
  begin();
  flush();
  const int transport_errors = client_->transport_errors();
  call_with_retries("commit the transaction",
                    [&] { return rd_kafka_commit_transaction(client_->get(), call_timeout_ms); });
  in_transaction_ = false;
  client_->poll();
  needs_replacing_ |= client_->transport_errors() != transport_errors;
}

bool Producer::abort() {
  send_buffer_.discard();
  if (!std::exchange(in_transaction_, false) || needs_replacing_) return !needs_replacing_;
  const int transport_errors = client_->transport_errors();
  needs_replacing_ = Failure(rd_kafka_abort_transaction(client_->get(), call_timeout_ms)) != nullptr;
  client_->poll();
  needs_replacing_ |= client_->transport_errors() != transport_errors;
  undelivered_to_ = nullptr;
  return !needs_replacing_;
}

// A transactional call that has timed out is still running inside librdkafka, so the only choice is to repeat the same
// call.
template <class Call>
void Producer::call_with_retries(const char* what, const Call& call) {
  const Time began = SystemClock().now();
  while (const Failure failure{call()}) {
    const char* why = rd_kafka_error_string(failure.get());
    if (rd_kafka_error_is_retriable(failure.get()) == 0) {
      client_->poll();
      fail(what, rd_kafka_error_code(failure.get()), why);
    }
    needs_replacing_ = true;
    if (elapsed(began, SystemClock().now(), transaction_timeout())) {
      throw TransactionLost(fmt::format("cannot {}: {}", what, why));
    }
    log::warning(fmt::format("still trying to {}: {}", what, why));
    thread_progress.beat();
  }
}

void Producer::fail(std::string_view what, rd_kafka_resp_err_t code, std::string_view why) {
  std::array<char, 512> fatal_text{};
  std::string message = fmt::format("cannot {}: {}", what, why);
  if (const auto fatal = rd_kafka_fatal_error(client_->get(), fatal_text.data(), fatal_text.size())) {
    code = fatal;
    needs_replacing_ = true;
    message = fmt::format("cannot {}: {}", what, fatal_text.data());
  } else if (undelivered_to_ != nullptr && !is_consequence(undelivered_)) {
    code = undelivered_;
    message = fmt::format("cannot write to topic '{}': {}", undelivered_to_->name, rd_kafka_err2str(code));
  } else if (in_transaction_ && is_consequence(code)) {
    // Beginning a transaction always fails inside another, and the error tells why the open transaction has failed.
    const Failure cause(rd_kafka_begin_transaction(client_->get()));
    code = rd_kafka_error_code(cause.get());
    message = fmt::format("cannot write: {}", rd_kafka_error_string(cause.get()));
  }
  if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED && !client_->last_denial().empty()) {
    message = "cannot write: " + client_->last_denial();
  }
  switch (code) {
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
      throw TransactionLost(message + ". The transaction has most likely outlasted -X transaction.timeout.ms");
    case RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION:
      throw GroupRebalanced();
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      message += ". Raise the topic's max.message.bytes, and any -X message.max.bytes, or write less";
      break;
    case RD_KAFKA_RESP_ERR__QUEUE_FULL:
      message += ". Raise -X queue.buffering.max.kbytes, or write less";
      break;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
      throw SystemFault(message);
    default:
      throw TransactionLost(message);
  }
  // Only a record that is refused while it is being written can be blamed, and perhaps set aside.
  if (transactional_id_ || undelivered_to_ != nullptr) throw SystemFault(message);
  throw Error(message);
}

}  // namespace millrace::detail::kafka
