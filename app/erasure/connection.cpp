#include <millrace/app/erasure/connection.hpp>

#include <filesystem>

#include <fmt/format.h>

#include <millrace/connectors/files/file_spec.hpp>
#include <millrace/connectors/kafka/admin/replication.hpp>
#include <millrace/connectors/keyring/key_file.hpp>
#include <millrace/connectors/keyring/key_topic.hpp>
#include <millrace/connectors/keyring/keyring.hpp>

namespace millrace::detail {
namespace {

void create_missing_key_topic(const Settings& settings, const Replicate& replicate) {
  kafka::Admin admin(settings.kafka);
  if (admin.describe(settings.keys.topic)) return;
  TopicSpec spec = keyring::key_topic_spec(settings.keys.topic, settings.topics.config);
  spec.replication = settings.topics.replication;
  replicate(admin, spec);
  const kafka::TopicDescription created = kafka::create_topic(admin, spec);
  log::info(fmt::format("created key topic '{}' with a replication of {}", spec.name, created.replication));
}

// Every sealed value would be lost with either file.
void refuse_to_overwrite_keys(const Settings& settings) {
  if (settings.keys.master_key_file.empty() && settings.keys.file.empty()) return;
  const auto check = [&](const std::string& path, std::string_view writer) {
    for (const std::string& keys : {settings.keys.master_key_file, settings.keys.file}) {
      std::error_code missing;
      if (std::filesystem::equivalent(path, keys, missing))
        throw SetupError(fmt::format("{} would overwrite the keys in {}; write to another file", writer, keys));
    }
  };
  for (const std::string& output : settings.outputs) {
    if (output.find("=kafka:") != output.find('=')) check(files::FileSpec::parse_output(output).path, "--output");
  }
  check(settings.report, "--report");
  if (settings.command == Command::export_state) check(settings.state_file, "'state export'");
}

}  // namespace

std::unique_ptr<keyring::KeyStore> open_key_store(const Settings& settings, const Replicate& replicate) {
  const KeySettings& keys = settings.keys;
  if (keys.master_key_file.empty()) throw SetupError("the keys of sealed values need --master-key-file FILE");
  if (keys.file.empty() && settings.kafka.brokers.empty())
    throw SetupError("the keys of sealed values are in a topic or in a file; pass --brokers or --key-file");
  if (!keys.file.empty() && keys.topic != default_key_topic)
    throw SetupError("the keys are either in --key-file or in --key-topic; give only one of them");
  const keyring::SecretKey master = keyring::read_master_key(keys.master_key_file);
  if (!keys.file.empty()) return std::make_unique<keyring::KeyStore>(keyring::open_key_file(keys.file), master);
  if (replicate) create_missing_key_topic(settings, replicate);
  return std::make_unique<keyring::KeyStore>(keyring::open_key_topic(settings.kafka, keys.topic), master);
}

void connect_keys(const Plan& plan, const Settings& settings) {
  refuse_to_overwrite_keys(settings);
  const Keyring* keys = settings.keys.keyring.get();
  if (keys == nullptr || keys->is_connected()) return;
  const bool may_create = settings.topics.create_user_topics;
  switch (settings.command) {
    case Command::run: {
      // Each worker would have a file of its own, and `forget` would reach only one of them.
      if (!settings.keys.file.empty()) throw SetupError("--key-file is for replays; a worker needs the key topic");
      const auto like_inputs = [&](kafka::Admin& admin, TopicSpec& spec) {
        kafka::InputReplication(admin, plan).apply_to(spec);
      };
      return keys->connect(open_key_store(settings, may_create ? Replicate(like_inputs) : nullptr));
    }
    case Command::check:
      if (may_create && !kafka::Admin(settings.kafka).describe(settings.keys.topic))
        return fmt::print("key topic '{}' would be created, without any keys\n", settings.keys.topic);
      return keys->connect(open_key_store(settings));
    case Command::export_state:
    case Command::import_state:
      // These copy sealed values as they are, and need keys only if an aggregate's own code uses them.
      if (settings.keys.master_key_file.empty()) return;
      [[fallthrough]];
    case Command::reprocess:
    case Command::replay:
    case Command::bench:
      return keys->connect(open_key_store(settings));
    default:
      return;
  }
}

}  // namespace millrace::detail
