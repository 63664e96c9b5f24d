#include "setup.hpp"

#include <stdexcept>

#include <fmt/chrono.h>

#include "process.hpp"

namespace compare {

void Setup::prepare(bool measured) {
  if (brokers.empty()) throw std::runtime_error("this needs a broker: start it with ./run bench");
  programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  if (measured) core = reserve_core(broker_pid);
}

std::vector<std::string> Setup::command(const Job& job, const std::string& engine, const std::string& id) const {
  std::vector<std::string> words{programs / job.program(), "run"};
  words.insert(words.end(), own_flags.begin(), own_flags.end());
  if (engine != millrace) {
    words = engine == kafka_streams ? kafka_streams_command : flink_command;
    words.insert(words.end(), {"--warm-up", fmt::to_string(warm_up)});
  }
  if (engine == flink || engine == flink_rocksdb) {
    words.insert(words.end(), {"--backend", engine == flink ? "hashmap" : "rocksdb"});
  }
  words.insert(words.end(), {"--job", std::string(job.name), "--brokers", brokers, "--app-id", id, "--state-dir",
                             state_of(id), "--commit-interval", fmt::to_string(commit_interval)});
  return words;
}

std::vector<std::string> Setup::default_command(const Job& job, const std::string& id) const {
  return {programs / job.program(),
          "run",
          "--job",
          std::string(job.name),
          "--brokers",
          brokers,
          "--app-id",
          id,
          "--state-dir",
          state_of(id)};
}

}  // namespace compare
