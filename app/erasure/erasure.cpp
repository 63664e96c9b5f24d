#include <millrace/app/erasure/erasure.hpp>

#include <fmt/format.h>

#include <millrace/app/cli/flag_values.hpp>
#include <millrace/app/erasure/connection.hpp>

namespace millrace {

int main(const Program& program, const Keyring& keys, int argc, const char* const* argv) {
  Program with_keys = program;
  with_keys.prepare = [&](detail::Settings& settings) {
    settings.keys.keyring = std::make_shared<Keyring>(keys);
    if (program.prepare) program.prepare(settings);
  };
  return main(with_keys, argc, argv);
}

int main(const Topology& topology, const Keyring& keys, int argc, const char* const* argv) {
  return main({.build = [&](Topology& built) { built = topology; }}, keys, argc, argv);
}

Keyring connect_keyring(const KeyringOptions& options) {
  if (options.master_key_file.empty()) throw SetupError("a keyring needs a master_key_file");
  if (options.key_file.empty() == options.brokers.empty())
    throw SetupError("a keyring's keys are either in a key_file or on brokers");
  detail::Settings settings;
  settings.keys = {options.master_key_file, options.key_topic, options.key_file};
  settings.kafka = {.brokers = options.brokers,
                    .properties = detail::kafka_properties(options.kafka, options.kafka_files),
                    .oauth_token = options.oauth_token};
  const auto like_topic = [&](detail::kafka::Admin& admin, detail::TopicSpec& spec) {
    const auto model = admin.describe(options.create_like);
    if (!model) {
      throw Error(
          fmt::format("cannot create the key topic like topic '{}', which does not exist", options.create_like));
    }
    spec.replication = model->replication;
    if (model->replication >= 3) spec.tuning["min.insync.replicas"] = "2";
  };
  Keyring keys;
  keys.connect(detail::open_key_store(settings, options.create_like.empty() ? nullptr : detail::Replicate(like_topic)));
  return keys;
}

}  // namespace millrace
