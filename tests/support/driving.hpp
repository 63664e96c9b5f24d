#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/engine/planner/plan.hpp>
#include <millrace/test_driver.hpp>

namespace mr = millrace;
using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;

using Text = std::string;
using MaybeText = std::optional<Text>;
using Lines = std::vector<Text>;
using TextRows = std::map<Text, Text>;
using Context = mr::Context<Text>;

inline mr::Time ms(std::int64_t time) { return mr::Time(mr::Duration(time)); }
inline mr::Piped at(std::int64_t time, std::optional<std::int32_t> partition = {}) { return {ms(time), partition}; }

inline mr::SourceOptions<Text> timed(std::int64_t max_delay = 0) {
  return {.max_delay = mr::Duration(max_delay), .idle_timeout = mr::never};
}

inline Text pair_text(const MaybeText& left, const MaybeText& right) {
  return left.value_or("-") + "+" + right.value_or("-");
}

/// Returns the topic's records since the last read, each as `key=value@time`.
inline Lines taken(mr::TestDriver& driver, const Text& topic = "out") {
  Lines lines;
  for (const auto& record : driver.read<Text>(topic)) {
    lines.push_back(record.key + "=" + record.value.value_or("-") + "@" +
                    std::to_string(record.time.value().time_since_epoch().count()));
  }
  return lines;
}

inline Lines in_order(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

inline Lines repartitions(const mr::Topology& topology, const std::map<Text, std::int32_t>& topics = {}) {
  const mr::detail::Plan plan(topology.graph(), {.app_id = "app", .topics = topics});
  Lines names;
  for (const auto& node : plan.graph().nodes) {
    if (const auto* repartition = std::get_if<mr::detail::RepartitionNode>(&node.role))
      names.push_back(repartition->name);
  }
  return names;
}
