#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <millrace/codec/codec.hpp>
#include <millrace/codec/schema/registry_options.hpp>

namespace millrace {

struct FeedOptions {
  std::string topic;
  /// `[FORMAT:]FILE`, as `--output` takes it. Set either this or `brokers`.
  std::string file;
  std::string brokers;
  /// librdkafka's settings, each `KEY=VALUE`.
  std::vector<std::string> kafka;
  /// The same for secrets, each `KEY=FILE`.
  std::vector<std::string> kafka_files;
  /// If set, a missing topic is created with this many partitions.
  std::optional<std::int32_t> create_with_partitions;
  /// For codecs with schemas.
  RegistryOptions registry;
};

/// Writes records from outside a topology to a Kafka topic or a file, to generate or load input. It belongs to one
/// thread. Every member throws `Error`.
class Feed {
 public:
  explicit Feed(const FeedOptions& options);
  /// Unless `finish` has returned, no file is left, and a topic may lack the last records.
  ~Feed();

  /// Registers the codec's schema, if it has one, as its first `write` would. Throws `Unavailable` if the registry is
  /// away.
  template <class V>
  void prepare(const Codec<V>& codec) {
    prepare_format(codec.format());
  }

  /// The key chooses the partition as in Kafka's Java producer. `time`, or the present if that is earlier, becomes the
  /// Kafka timestamp.
  template <class V>
  void write(const std::string& key, const V& value, Time time, const Codec<V>& codec) {
    prepare(codec);
    value_.clear();
    codec.write(value, value_form_, value_);
    write_encoded(key, time);
  }

  /// Waits until all that was written so far can be read.
  void flush();

  /// Call it once, after the last record.
  void finish();

 private:
  void prepare_format(const detail::SharedFormat& format);
  void write_encoded(const std::string& key, Time time);

  struct Parts;
  std::unique_ptr<Parts> parts_;
  Form value_form_ = Form::bytes;
  std::string value_;
};

}  // namespace millrace
