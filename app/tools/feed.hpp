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
  /// The file to write, as `[FORMAT:]FILE` like in `--output`. Set either `file` or `brokers`.
  std::string file;
  std::string brokers;
  /// librdkafka's settings, each as `KEY=VALUE`.
  std::vector<std::string> kafka;
  /// Settings whose values are secrets in files, each as `KEY=FILE`.
  std::vector<std::string> kafka_files;
  /// If set, a missing topic is created with this many partitions.
  std::optional<std::int32_t> create_with_partitions;
  /// Needed only for codecs with schemas.
  RegistryOptions registry;
};

/// A program that generates or loads input needs to write records without running a topology. A feed writes them to a
/// Kafka topic or to a file, with the same codecs that a topology uses.
///
/// Use a feed from one thread only. All members throw `Error`.
class Feed {
 public:
  explicit Feed(const FeedOptions& options);
  /// If `finish` has not returned, no output file is left, and a topic may lack the last records.
  ~Feed();

  /// Registers the codec's schema now, if it has one. Otherwise the first `write` with the codec does so. Throws
  /// `Unavailable` if the registry does not answer.
  template <class V>
  void prepare(const Codec<V>& codec) {
    prepare_format(codec.format());
  }

  /// The key chooses the partition, as in Kafka's Java producer. `time` becomes the Kafka timestamp, except that a time
  /// in the future is replaced by the present.
  template <class V>
  void write(const std::string& key, const V& value, Time time, const Codec<V>& codec) {
    prepare(codec);
    value_.clear();
    codec.write(value, value_form_, value_);
    write_encoded(key, time);
  }

  /// Waits until every record that was written so far can be read.
  void flush();

  /// Call this once, after the last record.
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
