#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/connectors/kafka/protocol/encoding.hpp>
#include <millrace/connectors/kafka/protocol/record_batch.hpp>
#include <millrace/core/time.hpp>

// The requests that a fetcher sends, and their responses. Each `read_` function takes a response without its size and
// correlation id, and throws `Malformed`.
namespace millrace::detail::kafka {

/// A kind of request, with the versions of it that this file can write and read.
struct Api {
  std::string_view name;
  std::int16_t key;
  std::int16_t oldest;
  std::int16_t newest;
  std::int16_t first_flexible;
};

namespace api {
inline constexpr Api fetch{"Fetch", 1, 11, 13, 12};
inline constexpr Api metadata{"Metadata", 3, 7, 12, 9};
inline constexpr Api sasl_handshake{"SaslHandshake", 17, 1, 1, 2};
inline constexpr Api api_versions{"ApiVersions", 18, 0, 0, 3};
inline constexpr Api offset_for_leader_epoch{"OffsetForLeaderEpoch", 23, 3, 3, 4};
inline constexpr Api sasl_authenticate{"SaslAuthenticate", 36, 1, 1, 2};
}  // namespace api

struct Request {
  Api api;
  std::int16_t version;
  std::string body;

  /// Returns the request as it is sent, with its size and its header.
  [[nodiscard]] std::string framed(std::int32_t correlation_id, std::string_view client_id) const;
};

// ApiVersions

struct VersionRange {
  std::int16_t oldest = 0;
  std::int16_t newest = 0;
};

[[nodiscard]] Request api_versions_request();
/// Returns the versions that the broker supports, by API key.
[[nodiscard]] std::map<std::int16_t, VersionRange> read_api_versions(std::string_view response);

// SaslHandshake and SaslAuthenticate

struct SaslResponse {
  std::int16_t error = 0;
  std::string error_message;
  std::string challenge;
  /// The client must authenticate again within this time. It is zero if the session does not expire.
  Duration session_lifetime{};
};

[[nodiscard]] Request sasl_handshake_request(std::string_view mechanism);
[[nodiscard]] SaslResponse read_sasl_handshake(std::string_view response);
[[nodiscard]] Request sasl_authenticate_request(std::string_view message);
[[nodiscard]] SaslResponse read_sasl_authenticate(std::string_view response);

// Metadata

struct BrokerAddress {
  std::string host;
  std::int32_t port = 0;

  bool operator==(const BrokerAddress&) const = default;
  /// Returns `HOST:PORT`.
  [[nodiscard]] std::string text() const { return host + ':' + std::to_string(port); }
};

inline constexpr std::int32_t no_broker = -1;
inline constexpr std::int32_t no_epoch = -1;

struct Leader {
  std::int32_t broker = no_broker;
  std::int32_t epoch = no_epoch;
};

struct TopicMetadata {
  std::int16_t error = 0;
  /// Sixteen bytes, or empty if the broker gives topics no ids.
  std::string id;
  std::map<std::int32_t, Leader> leaders;
};

struct ClusterMetadata {
  std::map<std::int32_t, BrokerAddress> brokers;
  std::map<std::string, TopicMetadata> topics;
};

[[nodiscard]] Request metadata_request(std::int16_t version, std::span<const std::string> topics);
[[nodiscard]] ClusterMetadata read_metadata(std::int16_t version, std::string_view response);

// OffsetForLeaderEpoch and Fetch

/// One partition in either request.
struct PartitionRequest {
  std::string_view topic;
  std::string_view topic_id;
  std::int32_t partition = 0;
  /// The broker refuses the request if the partition's leader has another epoch.
  std::int32_t leader_epoch = no_epoch;
  /// OffsetForLeaderEpoch asks where this epoch ends.
  std::int32_t last_read_epoch = no_epoch;
  /// Fetch asks for the batches from this offset on, up to this size.
  std::int64_t offset = 0;
  std::int32_t max_bytes = 0;
};

struct EpochEnd {
  std::string_view topic;
  std::int32_t partition = 0;
  std::int16_t error = 0;
  /// The latest epoch that is not later than the one asked for, and the offset at which it ends.
  std::int32_t epoch = no_epoch;
  std::int64_t end_offset = -1;
};

[[nodiscard]] Request epoch_ends_request(std::span<const PartitionRequest> partitions);
[[nodiscard]] std::vector<EpochEnd> read_epoch_ends(std::string_view response);

/// From this version on, Fetch names topics by their ids.
inline constexpr std::int16_t first_fetch_with_ids = 13;

struct FetchOptions {
  Duration max_wait{};
  std::int32_t min_bytes = 1;
  std::int32_t max_bytes = 0;
  std::string_view rack;
};

struct FetchedPartition {
  /// The topic's name, or from `first_fetch_with_ids` on, its id.
  std::string_view topic;
  std::int32_t partition = 0;
  std::int16_t error = 0;
  std::int64_t high_watermark = -1;
  std::int64_t last_stable_offset = -1;
  std::vector<AbortedTransaction> aborted;
  /// A replica that is nearer to the client, and should be read instead.
  std::int32_t preferred_replica = no_broker;
  /// Record batches, of which the last may be cut short.
  std::string_view batches;
};

struct FetchResponse {
  /// The client has exceeded its quota, and must send this broker nothing for this long.
  Duration throttle{};
  std::int16_t error = 0;
  std::vector<FetchedPartition> partitions;
};

/// Asks for committed records. A broker fills the response in the order of `partitions`.
[[nodiscard]] Request fetch_request(std::int16_t version, const FetchOptions& options,
                                    std::span<const PartitionRequest> partitions);
[[nodiscard]] FetchResponse read_fetch(std::int16_t version, std::string_view response);

}  // namespace millrace::detail::kafka
