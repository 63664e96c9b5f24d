#include <millrace/connectors/kafka/protocol/messages.hpp>

#include <algorithm>

namespace millrace::detail::kafka {
namespace {

constexpr std::size_t topic_id_size = 16;
// A consumer sends this in place of a follower's broker id.
constexpr std::int32_t consumer_replica_id = -1;

FieldWriter writer_for(const Api& api, std::int16_t version) { return FieldWriter(version >= api.first_flexible); }

Request finish(const Api& api, std::int16_t version, FieldWriter& out) {
  out.end_structure();
  return {api, version, out.take()};
}

// Returns a reader that has passed the rest of the response's header.
FieldReader reader_for(const Api& api, std::int16_t version, std::string_view response) {
  FieldReader in(response, version >= api.first_flexible);
  in.end_structure();
  return in;
}

template <class Read>
void read_structures(FieldReader& in, const Read& read) {
  for (std::uint64_t left = in.array(); left > 0; --left) {
    read();
    in.end_structure();
  }
}

void skip_broker_ids(FieldReader& in) {
  for (std::uint64_t left = in.array(); left > 0; --left) in.number<std::int32_t>();
}

// Writes an array of topics, each with an array of partitions. Only neighbours share an entry, which keeps their order.
template <class Write>
void write_by_topic(FieldWriter& out, std::span<const PartitionRequest> partitions, bool by_id, const Write& write) {
  std::vector<std::span<const PartitionRequest>> runs;
  for (auto first = partitions.begin(); first != partitions.end();) {
    const auto is_other = [&](const PartitionRequest& other) { return other.topic != first->topic; };
    first += std::ssize(runs.emplace_back(first, std::find_if(first, partitions.end(), is_other)));
  }
  out.array(runs.size());
  for (const std::span<const PartitionRequest> run : runs) {
    by_id ? out.raw(run.front().topic_id) : out.string(run.front().topic);
    out.array(run.size());
    for (const PartitionRequest& partition : run) {
      out.number(partition.partition);
      out.number(partition.leader_epoch);
      write(partition);
      out.end_structure();
    }
    out.end_structure();
  }
}

void read_topic_metadata(FieldReader& in, std::int16_t version, ClusterMetadata& cluster) {
  const auto error = in.number<std::int16_t>();
  TopicMetadata& topic = cluster.topics[std::string(in.string())];
  topic.error = error;
  if (version >= 10) topic.id = in.raw(topic_id_size);
  if (topic.id.find_first_not_of('\0') == std::string::npos) topic.id.clear();
  in.number<std::int8_t>();  // Whether the topic is internal.
  read_structures(in, [&] {
    in.number<std::int16_t>();  // The partition's error. Only the lack of a leader matters.
    Leader& leader = topic.leaders[in.number<std::int32_t>()];
    leader = {.broker = in.number<std::int32_t>(), .epoch = in.number<std::int32_t>()};
    skip_broker_ids(in);  // All replicas.
    skip_broker_ids(in);  // Those in sync.
    skip_broker_ids(in);  // Those that are offline.
  });
  if (version >= 8) in.number<std::int32_t>();  // The authorized operations.
}

void read_fetched_partition(FieldReader& in, FetchedPartition& fetched) {
  fetched.partition = in.number<std::int32_t>();
  fetched.error = in.number<std::int16_t>();
  fetched.high_watermark = in.number<std::int64_t>();
  fetched.last_stable_offset = in.number<std::int64_t>();
  in.number<std::int64_t>();  // The log's start offset.
  read_structures(in, [&] {
    fetched.aborted.push_back({.producer_id = in.number<std::int64_t>(), .first_offset = in.number<std::int64_t>()});
  });
  fetched.preferred_replica = in.number<std::int32_t>();
  fetched.batches = in.bytes();
}

}  // namespace

std::string Request::framed(std::int32_t correlation_id, std::string_view client_id) const {
  FieldWriter header(false);  // The client id has a fixed-size length in every version.
  header.number(api.key);
  header.number(version);
  header.number(correlation_id);
  header.string(client_id);
  if (version >= api.first_flexible) header.number<std::int8_t>(0);  // No tagged fields.
  FieldWriter frame(false);
  frame.bytes(header.take() + body);
  return frame.take();
}

Request api_versions_request() { return {api::api_versions, 0, ""}; }

std::map<std::int16_t, VersionRange> read_api_versions(std::string_view response) {
  FieldReader in(response);
  in.number<std::int16_t>();  // The error. The list is there in any case.
  std::map<std::int16_t, VersionRange> versions;
  read_structures(in, [&] {
    VersionRange& range = versions[in.number<std::int16_t>()];
    range = {.oldest = in.number<std::int16_t>(), .newest = in.number<std::int16_t>()};
  });
  return versions;
}

Request sasl_handshake_request(std::string_view mechanism) {
  FieldWriter out(false);
  out.string(mechanism);
  return finish(api::sasl_handshake, api::sasl_handshake.newest, out);
}

SaslResponse read_sasl_handshake(std::string_view response) {
  FieldReader in(response);
  SaslResponse result{.error = in.number<std::int16_t>(), .error_message = "the broker's SASL mechanisms are:"};
  read_structures(in, [&] { result.error_message.append(" ").append(in.string()); });
  return result;
}

Request sasl_authenticate_request(std::string_view message) {
  FieldWriter out(false);
  out.bytes(message);
  return finish(api::sasl_authenticate, api::sasl_authenticate.newest, out);
}

SaslResponse read_sasl_authenticate(std::string_view response) {
  FieldReader in(response);
  return {.error = in.number<std::int16_t>(),
          .error_message = std::string(in.string()),
          .challenge = std::string(in.bytes()),
          .session_lifetime = Duration(in.number<std::int64_t>())};
}

Request metadata_request(std::int16_t version, std::span<const std::string> topics) {
  FieldWriter out = writer_for(api::metadata, version);
  out.array(topics.size());
  for (const std::string& topic : topics) {
    if (version >= 10) out.raw(std::string(topic_id_size, '\0'));
    out.string(topic);
    out.end_structure();
  }
  out.number<std::int8_t>(0);                                     // Create no topic.
  if (version >= 8 && version <= 10) out.number<std::int8_t>(0);  // List no operations on the cluster.
  if (version >= 8) out.number<std::int8_t>(0);                   // List no operations on the topics.
  return finish(api::metadata, version, out);
}

ClusterMetadata read_metadata(std::int16_t version, std::string_view response) {
  FieldReader in = reader_for(api::metadata, version, response);
  ClusterMetadata cluster;
  in.number<std::int32_t>();  // The time for which the client is throttled.
  read_structures(in, [&] {
    BrokerAddress& address = cluster.brokers[in.number<std::int32_t>()];
    address = {.host = std::string(in.string()), .port = in.number<std::int32_t>()};
    in.string();  // The broker's rack.
  });
  in.string();                // The cluster's id.
  in.number<std::int32_t>();  // The controller's id.
  read_structures(in, [&] { read_topic_metadata(in, version, cluster); });
  return cluster;
}

Request epoch_ends_request(std::span<const PartitionRequest> partitions) {
  FieldWriter out(false);
  out.number(consumer_replica_id);
  write_by_topic(out, partitions, false, [&](const PartitionRequest& each) { out.number(each.last_read_epoch); });
  return finish(api::offset_for_leader_epoch, api::offset_for_leader_epoch.newest, out);
}

std::vector<EpochEnd> read_epoch_ends(std::string_view response) {
  FieldReader in(response);
  in.number<std::int32_t>();  // The time for which the client is throttled.
  std::vector<EpochEnd> ends;
  read_structures(in, [&] {
    const std::string_view topic = in.string();
    read_structures(in, [&] {
      const auto error = in.number<std::int16_t>();
      ends.push_back({.topic = topic,
                      .partition = in.number<std::int32_t>(),
                      .error = error,
                      .epoch = in.number<std::int32_t>(),
                      .end_offset = in.number<std::int64_t>()});
    });
  });
  return ends;
}

Request fetch_request(std::int16_t version, const FetchOptions& options, std::span<const PartitionRequest> partitions) {
  constexpr std::int8_t read_committed = 1;
  FieldWriter out = writer_for(api::fetch, version);
  out.number(consumer_replica_id);
  out.number(static_cast<std::int32_t>(options.max_wait.count()));
  out.number(options.min_bytes);
  out.number(options.max_bytes);
  out.number(read_committed);
  out.number<std::int32_t>(0);  // This session id and epoch ask for no fetch session.
  out.number<std::int32_t>(-1);
  write_by_topic(out, partitions, version >= first_fetch_with_ids, [&](const PartitionRequest& each) {
    out.number(each.offset);
    if (version >= 12) out.number(no_epoch);  // The last fetched epoch. OffsetForLeaderEpoch finds truncation instead.
    out.number<std::int64_t>(-1);             // A follower's start offset.
    out.number(each.max_bytes);
  });
  out.array(0);  // No session has topics to forget.
  out.string(options.rack);
  return finish(api::fetch, version, out);
}

FetchResponse read_fetch(std::int16_t version, std::string_view response) {
  FieldReader in = reader_for(api::fetch, version, response);
  FetchResponse result{.throttle = Duration(in.number<std::int32_t>()), .error = in.number<std::int16_t>()};
  in.number<std::int32_t>();  // The session id.
  read_structures(in, [&] {
    const std::string_view topic = version >= first_fetch_with_ids ? in.raw(topic_id_size) : in.string();
    read_structures(in, [&] { read_fetched_partition(in, result.partitions.emplace_back(topic)); });
  });
  return result;
}

}  // namespace millrace::detail::kafka
