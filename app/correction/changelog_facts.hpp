#pragma once

#include <map>
#include <set>
#include <string>

#include <millrace/app/correction/cluster_access.hpp>
#include <millrace/app/correction/row_table.hpp>

namespace millrace::detail {

/// What an application's changelogs tell about its outputs.
struct ChangelogFacts {
  /// Kafka's ids of the producers that have committed for the application.
  std::set<std::int64_t> producers;
  /// The highest version that has been given to a row of a read model.
  std::int64_t last_version = 0;
  /// A version for rows that are added to read models. It is above those of earlier deletes, and below those of the
  /// rows that workers have yet to write.
  std::int64_t version_for_new_rows = 0;
  /// For each read model with a backlog, the earliest event time in it.
  std::map<std::string, Time> oldest_waiting;
};

/// Gets a changelog's entry, or its deletion.
using VisitEntry = std::function<void(std::int32_t task, std::string_view key, std::optional<std::string_view> value)>;

/// Reads the whole of a sub-topology's changelog, and adds its producers to `producers`.
void read_changelog(ClusterAccess& cluster, const Subtopology& subtopology, const VisitEntry& visit,
                    std::set<std::int64_t>* producers = nullptr);

[[nodiscard]] ChangelogFacts read_changelog_facts(ClusterAccess& cluster, StateBackends& temporary);

}  // namespace millrace::detail
