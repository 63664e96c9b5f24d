#include <millrace/app/tools/feed.hpp>

#include <algorithm>

#include <millrace/app/cli/flag_values.hpp>
#include <millrace/app/cluster/schema_uses.hpp>
#include <millrace/connectors/files/file_topics.hpp>
#include <millrace/connectors/kafka/admin/provision.hpp>
#include <millrace/connectors/kafka/produce/publisher.hpp>
#include <millrace/connectors/kafka/produce/record_size.hpp>

namespace millrace {

struct Feed::Parts {
  std::string topic;
  RegistryOptions registry;
  std::optional<detail::FileTopics> files;
  std::optional<detail::kafka::Publisher> publisher;
  detail::OutputTopic* output = nullptr;
  Codec<std::string> key_codec = default_codec<std::string>();
  std::string key;
  std::vector<detail::SharedFormat> registered;
  /// The most recent format without a schema. A caller may make a new codec for each record, so only one is kept.
  detail::SharedFormat last;
};

Feed::Feed(const FeedOptions& options) : parts_(std::make_unique<Parts>(options.topic, options.registry)) {
  if (options.file.empty() == options.brokers.empty()) throw SetupError("a feed goes either to a file or to brokers");
  if (options.brokers.empty()) {
    parts_->files.emplace(detail::FileTopics::Options{.outputs = {options.topic + '=' + options.file}});
    parts_->output = &parts_->files->output(options.topic);
  } else {
    const detail::KafkaSettings settings{.brokers = options.brokers,
                                         .properties = detail::kafka_properties(options.kafka, options.kafka_files)};
    detail::kafka::Admin admin(settings);
    const auto topic = detail::kafka::require_user_topic(
        admin, options.topic, {options.create_with_partitions.has_value(), options.create_with_partitions});
    parts_->output = &parts_->publisher.emplace(settings, options.topic, topic.partitions,
                                                detail::kafka::largest_batch(admin, options.topic));
  }
  value_form_ = parts_->output->traits().value_form;
}

Feed::~Feed() = default;

void Feed::prepare_format(const detail::SharedFormat& format) {
  if (!parts_->publisher || format == parts_->last || std::ranges::count(parts_->registered, format) > 0) return;
  std::vector<detail::SchemaUse> uses;
  detail::add_schema_uses(parts_->topic, {nullptr, format}, true, uses);
  detail::connect_schemas(uses, parts_->registry);
  if (!detail::register_schemas(uses, [] { return true; })) throw Unavailable("the schema registry does not answer");
  uses.empty() ? void(parts_->last = format) : parts_->registered.push_back(format);
}

void Feed::write_encoded(const std::string& key, Time time) {
  parts_->key.clear();
  parts_->key_codec.write(key, parts_->output->traits().key_form, parts_->key);
  parts_->output->write({.key = parts_->key, .value = value_, .time = time});
}

void Feed::flush() { parts_->files ? parts_->files->flush() : parts_->publisher->flush(); }
void Feed::finish() { parts_->files ? parts_->files->finish() : parts_->publisher->flush(); }

}  // namespace millrace
