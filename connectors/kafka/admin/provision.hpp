#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/connectors/kafka/admin/topic_config.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail::kafka {

/// The user's say in the topics that an application creates.
struct TopicSettings {
  /// Whether missing input and output topics are created too.
  bool create_user_topics = false;
  /// Of repartition topics, and of input and output topics that are created.
  std::optional<std::int32_t> partitions;
  /// Without it, that of the most replicated input.
  std::optional<std::int32_t> replication;
  /// Of all but input and output topics.
  Properties config;
};

struct InternalTopic {
  /// Its partitions are zero unless the program gives them.
  TopicSpec spec;
  bool is_changelog = false;
  /// The topic whose number of partitions it has: a changelog always, and a repartition topic by default.
  std::string follows;
  /// `--partitions` comes before `follows`.
  bool takes_flag = false;
  /// It needs a partition for each of those of `follows`.
  bool is_per_task = false;
};

/// Of a topic that is created with nothing to follow.
inline constexpr std::int32_t default_partitions = 4;

/// More than a broker's default, as a record that was too large for its dead letter is whole again in the resent one.
inline constexpr std::size_t largest_resent_record = 8'000'000;

/// The changelogs, repartition topics and topics of resent letters of a plan, each after the one that it follows.
/// Throws `SetupError` if the settings would let them lose data.
[[nodiscard]] std::vector<InternalTopic> internal_topics(const Plan& plan, const TopicSettings& settings);

/// The topics that are created for a plan and that a reset leaves alone: dead letters, retries, and the effects'
/// ledger.
[[nodiscard]] std::vector<TopicSpec> lasting_topics(const Plan& plan, const TopicSettings& settings);
/// Creates those that are missing. Throws `Error` if the ledger could lose records.
void provision_lasting_topics(Admin& admin, const Plan& plan, const TopicSettings& settings);

/// Creates the topic unless it is there, and leaves out those of its tuning settings that the broker refuses.
TopicDescription create_topic(Admin& admin, TopicSpec spec);

/// Describes an input or output topic, and creates it if it is missing and the settings say so. Throws `Error`.
TopicDescription require_user_topic(Admin& admin, const std::string& topic, const TopicSettings& settings);

/// Does the same for all of a plan's input and output topics.
void require_user_topics(Admin& admin, const Plan& plan, const TopicSettings& settings);

/// The internal topics that are yet to be created, in order. Throws `Error` if one that exists is unfit.
[[nodiscard]] std::vector<TopicSpec> missing_internal_topics(Admin& admin, const Plan& plan,
                                                             const TopicSettings& settings);

/// Makes sure of every topic that a live run needs. Throws `Error` for one that is missing or unfit.
void provision(Admin& admin, const Plan& plan, const TopicSettings& settings);

}  // namespace millrace::detail::kafka
