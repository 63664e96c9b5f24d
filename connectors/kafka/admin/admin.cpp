#include <millrace/connectors/kafka/admin/admin.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <thread>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>
#include <millrace/core/thread_progress.hpp>

namespace millrace::detail::kafka {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr Duration admin_timeout = 10s;
// A request with no answer after this long may have gone to a broker that has failed, so it is sent again.
constexpr Duration first_resend_after = 500ms;
// Short, because one failed broker holds up the other brokers' answers to the same request.
constexpr Duration probe_timeout = 2s;

struct Fault {
  rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string text;
};

Fault fault_of(rd_kafka_resp_err_t code, const char* text = nullptr) {
  return {code, text != nullptr && *text != 0 ? text : rd_kafka_err2str(code)};
}

PartitionList list_of(const Offsets& offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [partition, offset] : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), partition.first.c_str(), partition.second)->offset = offset;
  }
  return list;
}

void ask_descriptions(const Client& client, const std::vector<std::string>& topics, rd_kafka_AdminOptions_t* options,
                      rd_kafka_queue_t* queue) {
  std::vector<const char*> names(topics.size());
  std::ranges::transform(topics, names.begin(), &std::string::c_str);
  const Owned<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> collection(
      rd_kafka_TopicCollection_of_topic_names(names.data(), names.size()));
  rd_kafka_DescribeTopics(client.get(), collection.get(), options, queue);
}

Fault read_descriptions(rd_kafka_event_t* event, Descriptions& descriptions) {
  for (const auto* found :
       items_of(rd_kafka_DescribeTopics_result_topics, rd_kafka_event_DescribeTopics_result(event))) {
    const rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_TopicDescription_error(found));
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return fault_of(code);
    const auto partitions = items_of(rd_kafka_TopicDescription_partitions, found);
    if (partitions.empty()) return fault_of(RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE);
    const rd_kafka_Uuid_t* id = rd_kafka_TopicDescription_topic_id(found);
    const auto replicas_of = [](const auto* partition) {
      return static_cast<std::int32_t>(items_of(rd_kafka_TopicPartitionInfo_replicas, partition).size());
    };
    descriptions[rd_kafka_TopicDescription_name(found)] = {
        rd_kafka_Uuid_base64str(id), static_cast<std::int32_t>(partitions.size()),
        replicas_of(std::ranges::min(partitions, {}, replicas_of)),
        rd_kafka_Uuid_most_significant_bits(id) != 0 || rd_kafka_Uuid_least_significant_bits(id) != 0};
  }
  return {};
}

void ask_offsets(const Client& client, const Offsets& wanted, bool committed, rd_kafka_AdminOptions_t* options,
                 rd_kafka_queue_t* queue) {
  const Failure ignored(rd_kafka_AdminOptions_set_isolation_level(
      options, committed ? RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED : RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED));
  rd_kafka_ListOffsets(client.get(), list_of(wanted).get(), options, queue);
}

Fault read_offsets(rd_kafka_event_t* event, Offsets& offsets) {
  Fault fault;
  for (const auto* info : items_of(rd_kafka_ListOffsets_result_infos, rd_kafka_event_ListOffsets_result(event))) {
    const rd_kafka_topic_partition_t* found = rd_kafka_ListOffsetsResultInfo_topic_partition(info);
    if (found->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      fault = fault_of(found->err);
    } else if (found->offset == RD_KAFKA_OFFSET_INVALID) {
      // librdkafka reports no error for the partitions of a broker that it has lost touch with.
      fault = fault_of(RD_KAFKA_RESP_ERR__TRANSPORT);
    } else {
      offsets[{found->topic, found->partition}] = found->offset;
    }
  }
  return fault;
}

}  // namespace

struct Admin::Parts {
  explicit Parts(const KafkaSettings& settings)
      : brokers(settings.brokers),
        client(RD_KAFKA_PRODUCER, settings, {}, {}),
        descriptions(rd_kafka_queue_new(client.get())),
        purges(rd_kafka_queue_new(client.get())) {}

  struct Request {
    /// The words that follow "cannot" in the error message.
    std::string what;
    std::function<void(rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)> send;
    std::function<Fault(rd_kafka_event_t*)> read;
    /// Whether the request may be sent again while the first is unanswered. False if a duplicate that arrived late
    /// could do harm.
    bool may_resend_early = true;
  };

  [[nodiscard]] AdminOptions options(Duration timeout = admin_timeout) const { return client.admin_options(timeout); }

  // Makes the `send` of a request for one item, from a librdkafka call that takes an array of items.
  template <class Call, class Item>
  [[nodiscard]] auto send_one(Call call, Item* item) const {
    return [this, call, item](rd_kafka_AdminOptions_t* request_options, rd_kafka_queue_t* queue) {
      std::array<Item*, 1> items{item};
      call(client.get(), items.data(), items.size(), request_options, queue);
    };
  }

  void ask(const Request& request) const {
    const Queue answers(rd_kafka_queue_new(client.get()));
    request.send(options().get(), answers.get());
    await(request, answers.get());
  }

  // Waits for the answer to a request that has been sent. The request is sent again after a temporary error, and also
  // while no answer comes. In that case the first answer to any of the copies counts.
  void await(const Request& request, rd_kafka_queue_t* answers) const {
    const Steady::time_point deadline = Steady::now() + admin_timeout;
    const auto left = [&] { return std::max(Duration(100), std::chrono::ceil<Duration>(deadline - Steady::now())); };
    for (Duration wait = request.may_resend_early ? first_resend_after : 2 * admin_timeout;;) {
      const Event event(rd_kafka_queue_poll(answers, static_cast<int>(std::min(wait, left() + 500ms).count())));
      client.poll();
      thread_progress.beat();
      Fault fault = fault_of(RD_KAFKA_RESP_ERR__TIMED_OUT);
      if (event) fault = fault_of(rd_kafka_event_error(event.get()), rd_kafka_event_error_string(event.get()));
      if (fault.code == RD_KAFKA_RESP_ERR_NO_ERROR) fault = request.read(event.get());
      if (fault.code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
      const std::string message = fmt::format("cannot {} at {}: {}", request.what, brokers, fault.text);
      if (!is_retriable(fault.code)) throw SystemFault(message);
      if (Steady::now() >= deadline) throw NoAnswer(message);
      event ? std::this_thread::sleep_for(25ms) : void(wait += wait / 4);
      look_up_brokers(250ms);
      request.send(options(left()).get(), answers);
    }
  }

  // Refreshes the list of brokers. librdkafka sends most admin requests to the broker that was last named as the
  // controller, even if that broker is gone.
  rd_kafka_resp_err_t look_up_brokers(Duration timeout) const {
    const rd_kafka_metadata_t* metadata = nullptr;
    const auto code = rd_kafka_metadata(client.get(), 0, nullptr, &metadata, static_cast<int>(timeout.count()));
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) rd_kafka_metadata_destroy(metadata);
    return code;
  }

  // Refreshes the partitions' leaders. librdkafka's admin calls use the leaders that it has cached, even after a broker
  // has said that they have changed.
  void look_up_leaders(const Offsets& partitions) const {
    std::vector<std::string> topics;
    for (const auto& [partition, offset] : partitions) {
      if (topics.empty() || topics.back() != partition.first) topics.push_back(partition.first);
    }
    const Queue unread(rd_kafka_queue_new(client.get()));
    ask_descriptions(client, topics, options().get(), unread.get());
  }

  [[nodiscard]] Offsets list_offsets(const Offsets& wanted, bool committed) const {
    Offsets found;
    if (wanted.empty()) return found;
    bool again = false;
    ask({fmt::format("list the offsets of topic '{}'", wanted.begin()->first.first),
         [&](auto* options, auto* queue) {
           if (std::exchange(again, true)) look_up_leaders(wanted);
           ask_offsets(client, wanted, committed, options, queue);
         },
         [&](rd_kafka_event_t* event) {
           const Fault fault = read_offsets(event, found);
           const bool some_not_asked = fault.code == RD_KAFKA_RESP_ERR_NO_ERROR && found.size() < wanted.size();
           return some_not_asked ? fault_of(RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE) : fault;
         }});
    return found;
  }

  std::string brokers;
  Client client;
  Queue descriptions;
  Queue purges;
  std::uint64_t failed_purges = 0;
};

Admin::Admin(const KafkaSettings& settings) : parts_(std::make_unique<Parts>(settings)) {
  if (const rd_kafka_resp_err_t code = parts_->look_up_brokers(admin_timeout)) {
    const std::string warning = parts_->client.last_warning();
    throw NoAnswer(fmt::format("cannot reach Kafka at {}: {}. Check --brokers, and any security settings given with -X",
                               settings.brokers, warning.empty() ? rd_kafka_err2str(code) : warning));
  }
}

Admin::~Admin() = default;

std::map<std::string, std::int32_t> Admin::topics() {
  const rd_kafka_metadata_t* found = nullptr;
  const rd_kafka_resp_err_t code =
      rd_kafka_metadata(parts_->client.get(), 1, nullptr, &found, static_cast<int>(admin_timeout.count()));
  parts_->client.poll();
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
    throw NoAnswer(fmt::format("cannot list the topics: {}", rd_kafka_err2str(code)));
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(found);
  std::map<std::string, std::int32_t> sizes;
  for (const rd_kafka_metadata_topic_t& topic : std::span(metadata->topics, metadata->topic_cnt)) {
    if (topic.partition_cnt > 0) sizes[topic.topic] = topic.partition_cnt;
  }
  return sizes;
}

std::optional<TopicDescription> Admin::describe(const std::string& topic) {
  Descriptions found;
  parts_->ask({fmt::format("describe topic '{}'", topic),
               [&](auto* options, auto* queue) { ask_descriptions(parts_->client, {topic}, options, queue); },
               [&](rd_kafka_event_t* event) { return read_descriptions(event, found); }});
  return found.empty() ? std::nullopt : std::optional(found.at(topic));
}

std::function<Descriptions()> Admin::begin_describing(const std::vector<std::string>& topics) {
  const auto send = [this, topics](auto* options, auto* queue) {
    ask_descriptions(parts_->client, topics, options, queue);
  };
  const std::shared_ptr<rd_kafka_queue_t> answers = Queue(rd_kafka_queue_new(parts_->client.get()));
  send(parts_->options().get(), answers.get());
  return [this, topics, send, answers] {
    Descriptions found;
    const auto read = [&](rd_kafka_event_t* event) {
      const Fault fault = read_descriptions(event, found);
      const bool lacks_some = fault.code == RD_KAFKA_RESP_ERR_NO_ERROR && found.size() < topics.size();
      return lacks_some ? fault_of(RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) : fault;
    };
    parts_->await({fmt::format("describe topic '{}'", fmt::join(topics, "' and '")), send, read}, answers.get());
    return found;
  };
}

Descriptions Admin::describe_later(const std::vector<std::string>& topics) {
  Descriptions found;
  bool has_failed = false;
  while (const Event event{rd_kafka_queue_poll(parts_->descriptions.get(), 0)}) {
    has_failed = rd_kafka_event_error(event.get()) != RD_KAFKA_RESP_ERR_NO_ERROR;
    if (!has_failed) read_descriptions(event.get(), found);
  }
  if (has_failed) parts_->look_up_brokers(50ms);
  parts_->client.poll();
  if (!topics.empty()) ask_descriptions(parts_->client, topics, parts_->options().get(), parts_->descriptions.get());
  return found;
}

Properties Admin::config(const std::string& topic, bool own_only) {
  const Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> resource(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  Properties config;
  parts_->ask({fmt::format("read the settings of topic '{}'", topic),
               parts_->send_one(rd_kafka_DescribeConfigs, resource.get()), [&](rd_kafka_event_t* event) {
                 for (const auto* found : items_of(rd_kafka_DescribeConfigs_result_resources,
                                                   rd_kafka_event_DescribeConfigs_result(event))) {
                   if (const auto code = rd_kafka_ConfigResource_error(found)) return fault_of(code);
                   for (const auto* entry : items_of(rd_kafka_ConfigResource_configs, found)) {
                     if (own_only && rd_kafka_ConfigEntry_source(entry) != RD_KAFKA_CONFIG_SOURCE_DYNAMIC_TOPIC_CONFIG)
                       continue;
                     if (const char* value = rd_kafka_ConfigEntry_value(entry))
                       config[rd_kafka_ConfigEntry_name(entry)] = value;
                   }
                 }
                 return Fault();
               }});
  return config;
}

Properties Admin::config_if_allowed(const std::string& topic) {
  try {
    return config(topic);
  } catch (const NoAnswer&) {
    throw;
  } catch (const SystemFault& refusal) {
    log::debug(refusal.what());
    return {};
  }
}

TopicDescription Admin::create(const TopicSpec& spec) {
  std::array<char, 256> why{};
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> topic(
      rd_kafka_NewTopic_new(spec.name.c_str(), spec.partitions, spec.replication.value_or(-1), why.data(), why.size()));
  if (!topic) throw SetupError(fmt::format("cannot create topic '{}': {}", spec.name, why.data()));
  for (const auto& [name, value] : spec.config) rd_kafka_NewTopic_set_config(topic.get(), name.c_str(), value.c_str());
  parts_->ask({fmt::format("create topic '{}'", spec.name), parts_->send_one(rd_kafka_CreateTopics, topic.get()),
               [&](rd_kafka_event_t* event) {
                 for (const auto* result :
                      items_of(rd_kafka_CreateTopics_result_topics, rd_kafka_event_CreateTopics_result(event))) {
                   const rd_kafka_resp_err_t code = rd_kafka_topic_result_error(result);
                   if (code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS)
                     return fault_of(code, rd_kafka_topic_result_error_string(result));
                 }
                 return Fault();
               }});

  // The controller answers before the brokers know of the new topic.
  for (const Steady::time_point deadline = Steady::now() + admin_timeout; Steady::now() < deadline;) {
    if (const std::optional<TopicDescription> description = describe(spec.name)) {
      std::ignore = offset({spec.name, description->partitions - 1}, End::first);
      return *description;
    }
    std::this_thread::sleep_for(20ms);
  }
  throw Error(fmt::format("topic '{}' was created, but the brokers do not know it yet; try again", spec.name));
}

void Admin::remove(const std::vector<std::string>& topics) {
  if (topics.empty()) return;
  parts_->ask({"delete topics",
               [&](auto* options, auto* queue) {
                 std::vector<rd_kafka_DeleteTopic_t*> requests(topics.size());
                 std::ranges::transform(topics, requests.begin(), &rd_kafka_DeleteTopic_new, &std::string::c_str);
                 rd_kafka_DeleteTopics(parts_->client.get(), requests.data(), requests.size(), options, queue);
                 rd_kafka_DeleteTopic_destroy_array(requests.data(), requests.size());
               },
               [&](rd_kafka_event_t* event) {
                 for (const auto* result :
                      items_of(rd_kafka_DeleteTopics_result_topics, rd_kafka_event_DeleteTopics_result(event))) {
                   const rd_kafka_resp_err_t code = rd_kafka_topic_result_error(result);
                   if (code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
                   return Fault{code,
                                fmt::format("'{}': {}", rd_kafka_topic_result_name(result), rd_kafka_err2str(code))};
                 }
                 return Fault();
               },
               false});
  parts_->ask({"see the deleted topics go",
               [&](auto* options, auto* queue) { ask_descriptions(parts_->client, topics, options, queue); },
               [&](rd_kafka_event_t* event) {
                 Descriptions left;
                 const Fault fault = read_descriptions(event, left);
                 return left.empty() ? fault : fault_of(RD_KAFKA_RESP_ERR__TIMED_OUT);
               }});
}

std::vector<GroupMember> Admin::members(const std::string& group) {
  std::vector<GroupMember> members;
  const auto text = [](const char* maybe) { return maybe != nullptr ? maybe : ""; };
  parts_->ask({fmt::format("describe consumer group '{}'", group),
               parts_->send_one(rd_kafka_DescribeConsumerGroups, group.c_str()), [&](rd_kafka_event_t* event) {
                 for (const auto* found : items_of(rd_kafka_DescribeConsumerGroups_result_groups,
                                                   rd_kafka_event_DescribeConsumerGroups_result(event))) {
                   const rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_ConsumerGroupDescription_error(found));
                   if (code == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND) continue;
                   if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return fault_of(code);
                   for (std::size_t index = 0; index < rd_kafka_ConsumerGroupDescription_member_count(found); ++index) {
                     const auto* member = rd_kafka_ConsumerGroupDescription_member(found, index);
                     members.push_back({text(rd_kafka_MemberDescription_client_id(member)),
                                        text(rd_kafka_MemberDescription_host(member)),
                                        text(rd_kafka_MemberDescription_group_instance_id(member))});
                   }
                 }
                 return Fault();
               }});
  return members;
}

void Admin::remove_group(const std::string& group) {
  const Owned<rd_kafka_DeleteGroup_t, rd_kafka_DeleteGroup_destroy> request(rd_kafka_DeleteGroup_new(group.c_str()));
  parts_->ask({fmt::format("delete consumer group '{}'", group), parts_->send_one(rd_kafka_DeleteGroups, request.get()),
               [&](rd_kafka_event_t* event) {
                 for (const auto* result :
                      items_of(rd_kafka_DeleteGroups_result_groups, rd_kafka_event_DeleteGroups_result(event))) {
                   const rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_group_result_error(result));
                   if (code != RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND) return fault_of(code);
                 }
                 return Fault();
               },
               false});
}

std::int64_t Admin::offset(const TopicPartition& partition, End end) { return offsets({partition}, end).at(partition); }

Offsets Admin::offsets(const std::vector<TopicPartition>& partitions, End end) {
  Offsets wanted;
  for (const TopicPartition& partition : partitions) {
    wanted[partition] = end == End::first ? RD_KAFKA_OFFSET_SPEC_EARLIEST : RD_KAFKA_OFFSET_SPEC_LATEST;
  }
  return parts_->list_offsets(wanted, end == End::stable);
}

Offsets Admin::offsets_at(const std::vector<TopicPartition>& partitions, Time time) {
  // The ends are fetched first. Otherwise a record that arrived between the two requests would be skipped.
  Offsets found = offsets(partitions, End::stable);
  Offsets wanted;
  for (const TopicPartition& partition : partitions) wanted[partition] = std::max<std::int64_t>(0, millis(time));
  for (const auto& [partition, offset] : parts_->list_offsets(wanted, true)) {
    if (offset >= 0) found[partition] = offset;
  }
  return found;
}

Admin::PendingOffsets Admin::ask_high_ends(const std::vector<TopicPartition>& partitions) {
  Offsets wanted;
  for (const TopicPartition& partition : partitions) wanted[partition] = RD_KAFKA_OFFSET_SPEC_LATEST;
  const std::shared_ptr<rd_kafka_queue_t> answers = Queue(rd_kafka_queue_new(parts_->client.get()));
  ask_offsets(parts_->client, wanted, false, parts_->options(probe_timeout).get(), answers.get());
  return [this, wanted = std::move(wanted), answers]() -> std::optional<Offsets> {
    const Event event(rd_kafka_queue_poll(answers.get(), 0));
    if (!event) return std::nullopt;
    parts_->client.poll();
    Offsets offsets;
    if (rd_kafka_event_error(event.get()) == RD_KAFKA_RESP_ERR_NO_ERROR) read_offsets(event.get(), offsets);
    if (offsets.size() < wanted.size()) {
      parts_->look_up_brokers(50ms);
      parts_->look_up_leaders(wanted);
    }
    return offsets;
  };
}

void Admin::purge(const Offsets& below) {
  while (const Event event{rd_kafka_queue_poll(parts_->purges.get(), 0)}) {
    rd_kafka_resp_err_t code = rd_kafka_event_error(event.get());
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
      const auto* list = rd_kafka_DeleteRecords_result_offsets(rd_kafka_event_DeleteRecords_result(event.get()));
      for (const auto& result : std::span(list->elems, list->cnt)) code = result.err != 0 ? result.err : code;
    }
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR && !is_retriable(code) && log::worth_repeating(++parts_->failed_purges)) {
      log::warning(fmt::format("repartition topics grow, since they cannot be purged: {}", rd_kafka_err2str(code)));
    }
  }
  parts_->client.poll();
  const Owned<rd_kafka_DeleteRecords_t, rd_kafka_DeleteRecords_destroy> request(
      rd_kafka_DeleteRecords_new(list_of(below).get()));
  // By default the leader answers only once every replica has deleted too, for up to a minute, and all other requests
  // on that connection wait behind it. With no time allowed, it answers at once and still deletes.
  const AdminOptions options = parts_->options();
  std::array<char, 256> ignored{};
  rd_kafka_AdminOptions_set_operation_timeout(options.get(), 0, ignored.data(), ignored.size());
  parts_->send_one(rd_kafka_DeleteRecords, request.get())(options.get(), parts_->purges.get());
}

}  // namespace millrace::detail::kafka
