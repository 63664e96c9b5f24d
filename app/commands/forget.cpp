#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>

#include <millrace/app/commands/commands.hpp>
#include <millrace/app/erasure/connection.hpp>
#include <millrace/connectors/keyring/keyring.hpp>

namespace millrace::detail {
namespace {

constexpr int status_without_key = 3;

keyring::KeyStore::Forgotten destroy_keys(const Settings& settings) {
  const Keyring keys = settings.keys.keyring ? *settings.keys.keyring : Keyring();
  if (!keys.is_connected()) keys.connect(open_key_store(settings));
  return keys.store().forget(settings.subjects);
}

}  // namespace

void forget(const Settings& settings) {
  const std::vector<std::string>& subjects = settings.subjects;
  if (subjects.empty() || std::ranges::count(subjects, "") > 0)
    throw SetupError("'forget' needs the id of a subject, exactly as the values were sealed with it");
  if (!settings.keys.file.empty() && !settings.kafka.brokers.empty()) {
    throw SetupError(
        "'forget' has both --key-file and --brokers, so it cannot tell which keys to destroy. Give only one of them, "
        "and check the environment and the --config file too");
  }
  const auto [counts, place, removal] = destroy_keys(settings);
  for (std::size_t index = 0; index < subjects.size(); ++index) {
    if (const std::size_t count = counts[index]; count > 0)
      fmt::print("'{}' is forgotten: destroyed {} key{} in {}.\n", subjects[index], count, count == 1 ? "" : "s",
                 place);
  }
  if (std::ranges::max(counts) > 0) fmt::print("{}\n", removal);
  if (std::ranges::min(counts) > 0) return;
  for (std::size_t index = 0; index < subjects.size(); ++index) {
    if (counts[index] > 0) continue;
    fmt::print(
        "'{}' has no key in {}, so none was destroyed. If it was forgotten before, nothing is left to do. Otherwise, "
        "check how the id is spelt, and where its keys are.\n",
        subjects[index], place);
  }
  std::quick_exit(std::fflush(nullptr) == 0 ? status_without_key : EXIT_FAILURE);
}

}  // namespace millrace::detail
