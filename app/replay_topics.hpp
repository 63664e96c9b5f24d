#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <millrace/app/settings.hpp>
#include <millrace/connectors/files/file_topics.hpp>
#include <millrace/connectors/kafka/consumer.hpp>
#include <millrace/connectors/memory/local_topic.hpp>

namespace millrace::detail {

/// Gives a replay each topic from where it is: an input from its file or else from Kafka, an output as a file, and a
/// repartition in memory. It never writes to Kafka.
class ReplayTopics final : public Topics {
 public:
  /// Throws `SetupError` unless the files and brokers match the plan's topics.
  ReplayTopics(const Plan& plan, const Settings& settings, const TextRules& rules);

  InputTopic& input(const std::string& name) override;
  OutputTopic& output(const std::string& name) override;

  /// Waits a little for Kafka.
  void wait();
  [[nodiscard]] FileTopics& files() { return files_; }

 private:
  FileTopics files_;
  std::vector<std::string> from_files_;
  std::optional<kafka::Admin> admin_;
  std::optional<kafka::Consumer> consumer_;
  std::map<std::string, LocalTopic> repartitions_;
};

}  // namespace millrace::detail
