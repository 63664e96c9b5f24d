#include "setup.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>

#include <fmt/chrono.h>

#include "process.hpp"

namespace compare {
namespace {

std::vector<std::string> login_flags(const SecureListener& listener, const std::string& engine) {
  if (engine != millrace) {
    return {"--authority", listener.authority, "--user", listener.user, "--password", listener.password};
  }
  return {"-X", "security.protocol=sasl_ssl",        "-X", "ssl.ca.location=" + listener.authority,
          "-X", "sasl.mechanism=SCRAM-SHA-512",      "-X", "sasl.username=" + listener.user,
          "-X", "sasl.password=" + listener.password};
}

}  // namespace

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
  if (!job.is_sql()) words.insert(words.end(), {"--job", std::string(job.name)});
  words.insert(words.end(), {"--brokers", secure ? secure_listener.address : brokers, "--app-id", id, "--state-dir",
                             state_of(id), "--commit-interval", fmt::to_string(commit_interval)});
  if (secure) std::ranges::copy(login_flags(secure_listener, engine), std::back_inserter(words));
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
