#include "formats/frozen_topics.hpp"

#include <algorithm>
#include <fstream>

#include <millrace/codec/codec.hpp>

namespace mr = millrace;
using mr::detail::MemoryLog;

namespace frozen {

struct Record {
  BOOST_HANA_DEFINE_STRUCT(Record, (std::int64_t, offset), (std::optional<mr::Bytes>, key),
                           (std::optional<mr::Bytes>, value), (std::optional<mr::Time>, time),
                           (decltype(MemoryLog::Stored::headers), headers));
};

/// One partition of a topic. The file lists the topics in the order in which they were created, which determines their
/// ids, and each topic's last partition first.
struct Topic {
  BOOST_HANA_DEFINE_STRUCT(Topic, (std::string, name), (std::optional<std::int32_t>, partition), (std::int64_t, end),
                           (std::vector<Record>, records));
};

}  // namespace frozen

void save_topics(MemoryLog& log, const std::filesystem::path& path) {
  std::vector<std::string> names = log.topics();
  std::ranges::sort(names, {}, [&](const std::string& name) { return std::stoi(log.input(name).traits().id); });
  const auto bytes = [](const std::optional<std::string>& text) {
    return text ? std::optional(mr::Bytes{*text}) : std::nullopt;
  };
  std::ofstream file(path);
  for (const std::string& name : names) {
    for (std::int32_t partition = log.input(name).traits().partitions; partition-- > 0;) {
      frozen::Topic topic{name, partition, log.high_end({name, partition}), {}};
      for (const MemoryLog::Stored& record : log.records(name)) {
        if (record.partition != partition) continue;
        topic.records.push_back(
            {record.offset, bytes(record.key), bytes(record.value), record.timestamp, record.headers});
      }
      std::string line;
      mr::json<frozen::Topic>().write(topic, mr::Form::line, line);
      file << line << '\n';
    }
  }
}

void load_topics(const std::filesystem::path& path, MemoryLog& log, const Alteration& alter) {
  const auto text = [](const std::optional<mr::Bytes>& bytes) {
    return bytes ? std::optional(bytes->data) : std::nullopt;
  };
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    frozen::Topic topic;
    mr::json<frozen::Topic>().read({line}, topic);
    const std::int32_t partition = topic.partition.value_or(0);
    if (std::ranges::count(log.topics(), topic.name) == 0) log.create(topic.name, partition + 1);
    // A watermark that raises nothing takes an offset and is no record, like a transaction's marker.
    const auto skip_to = [&](std::int64_t offset) {
      while (log.high_end({topic.name, partition}) < offset)
        log.append(topic.name, {.partition = partition, .watermark = mr::detail::time_before_all});
    };
    for (const frozen::Record& saved : topic.records) {
      skip_to(saved.offset);
      MemoryLog::Stored record{text(saved.key), text(saved.value), saved.time, saved.headers, partition};
      if (alter(topic.name, record)) log.append(topic.name, record);
    }
    skip_to(topic.end);
  }
}
