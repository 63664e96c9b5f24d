#include <algorithm>

#include <fmt/format.h>

#include <millrace/app/commands/commands.hpp>
#include <millrace/app/erasure/connection.hpp>
#include <millrace/connectors/keyring/keyring.hpp>

namespace millrace::detail {

void forget(const Settings& settings) {
  const std::vector<std::string>& subjects = settings.subjects;
  if (subjects.empty() || std::ranges::count(subjects, "") > 0)
    throw SetupError("'forget' needs the id of a subject, exactly as the values were sealed with it");
  const Keyring keys = settings.keys.keyring ? *settings.keys.keyring : Keyring();
  if (!keys.is_connected()) keys.connect(open_key_store(settings));
  const keyring::KeyStore::Forgotten forgotten = keys.store().forget(subjects);
  for (std::size_t index = 0; index < subjects.size(); ++index) {
    if (const std::size_t count = forgotten.keys[index]; count > 0) {
      fmt::print("'{}' is forgotten: destroyed {} key{}.\n", subjects[index], count, count == 1 ? "" : "s");
    } else {
      fmt::print("'{}' has no key: it was forgotten before, or nothing was sealed with exactly this id.\n",
                 subjects[index]);
    }
  }
  fmt::print("{}\n", forgotten.removal);
}

}  // namespace millrace::detail
