#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/connectors/kafka/admin/topic_config.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail::kafka {

/// The user's settings for the topics that an application creates.
struct TopicSettings {
  /// Whether missing input and output topics are created too.
  bool create_user_topics = false;
  /// The partition count of repartition topics, and of any input and output topics that are created.
  std::optional<std::int32_t> partitions;
  /// The replication factor. The default is that of the most replicated input.
  std::optional<std::int32_t> replication;
  /// Settings for every topic that is created, except input and output topics.
  Properties config;
};

/// A changelog, repartition topic or topic of resent dead letters, with the rule that decides its partition count.
struct InternalTopic {
  /// The partition count is zero unless the program sets it.
  TopicSpec spec;
  bool is_changelog = false;
  /// The topic whose partition count this topic copies. A changelog always copies it, and a repartition topic does so
  /// by default.
  std::string follows;
  /// Whether `--partitions` takes precedence over `follows`.
  bool takes_flag = false;
  /// Whether the topic needs at least as many partitions as `follows` has.
  bool is_per_task = false;
};

/// The partition count of a new topic when no flag and no other topic decides it.
inline constexpr std::int32_t default_partitions = 4;

/// The size limit of a resent dead letter. It is above a broker's default, because a record that was too large to fit
/// in its dead letter is resent whole.
inline constexpr std::size_t largest_resent_record = 8'000'000;

/// Lists a plan's changelogs, repartition topics and topics of resent dead letters. Each comes after the topic that it
/// follows. Throws `SetupError` if the settings would let these topics lose data.
[[nodiscard]] std::vector<InternalTopic> internal_topics(const Plan& plan, const TopicSettings& settings);

/// Lists the topics that are created for a plan but survive a reset: the dead letter topics, the retry topics and the
/// ledger of effects.
[[nodiscard]] std::vector<TopicSpec> lasting_topics(const Plan& plan, const TopicSettings& settings);
/// Creates any of the `lasting_topics` that are missing. Throws `Error` if the ledger's settings could lose records.
void provision_lasting_topics(Admin& admin, const Plan& plan, const TopicSettings& settings);

/// Creates the topic unless it exists. If the broker refuses, it drops the spec's tuning settings one by one and
/// retries.
TopicDescription create_topic(Admin& admin, TopicSpec spec);

/// Describes an input or output topic, and creates it if it is missing and the settings say so. Throws `Error`.
TopicDescription require_user_topic(Admin& admin, const std::string& topic, const TopicSettings& settings);

/// Like `require_user_topic`, for all of a plan's input and output topics.
void require_user_topics(Admin& admin, const Plan& plan, const TopicSettings& settings);

/// Lists the internal topics that still have to be created, in order. Throws `Error` if an existing one has unsafe
/// settings or the wrong number of partitions.
[[nodiscard]] std::vector<TopicSpec> missing_internal_topics(Admin& admin, const Plan& plan,
                                                             const TopicSettings& settings);

/// Checks every topic that a live run needs, and creates the missing ones. Throws `Error` if a topic is unusable, or is
/// missing and may not be created.
void provision(Admin& admin, const Plan& plan, const TopicSettings& settings);

}  // namespace millrace::detail::kafka
