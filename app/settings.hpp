#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <millrace/codec/text_rules.hpp>
#include <millrace/connectors/kafka/provision.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/context.hpp>

namespace millrace::detail {

enum class Command { run, replay, describe };
enum class DescribeFormat { text, mermaid, dot };

/// All that the command line says.
struct Settings {
  Command command = Command::describe;
  PlanOptions plan;
  EngineSettings engine;
  TextRules::Options text;
  KafkaSettings kafka;
  kafka::TopicSettings topics;
  log::Level log_level = log::Level::info;

  /// Each application has a directory of its own in it.
  std::filesystem::path state_dir;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  DescribeFormat format = DescribeFormat::text;
  /// For the block cache and the memtables of all tasks.
  std::size_t rocksdb_bytes = std::size_t{64} << 20;
};

}  // namespace millrace::detail
