#include <millrace/connectors/files/topic_dumps.hpp>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <vector>

#include <fmt/format.h>

#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail::files {
namespace {

std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && rest == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// Kafka has -1 for a record without a timestamp.
std::optional<Time> kafka_timestamp(std::string_view text) {
  const std::optional<std::int64_t> number = whole_number(text);
  if (!number) throw BadRecord(fmt::format("its timestamp, {}, is not a whole number", excerpt(text)));
  return *number < 0 ? std::nullopt : std::optional(time_at(*number));
}

// {"topic":"t","partition":0,"offset":7,"tstype":"create","ts":1775830991000,"headers":["a","1"],"key":"k","payload":"…"}
class KcatDump final : public TopicDump {
 public:
  std::optional<std::int32_t> read(std::string_view line, RawRecord& record, BatchMemory& memory) override {
    read_json(line, json_);
    // With a deserializer, kcat prints a key or a payload as JSON, and not as a string.
    const auto kept = [&](const Json* value) {
      return value == nullptr || value->is_null() ? std::nullopt : std::optional(memory.keep(value->text()));
    };
    record.value = kept(&json_["payload"]);
    record.key = kept(json_.find("key"));
    const std::string topic = json_["topic"].text();
    if (!topic_) topic_ = topic;
    if (topic != *topic_) {
      throw BadRecord(fmt::format(
          "it is from topic {:?}, and the dump's first record from {:?}; dump each topic to a file of its own", topic,
          *topic_));
    }
    if (const Json* time = json_.find("ts")) record.timestamp = kafka_timestamp(time->scalar_text());
    if (const Json* given = json_.find("headers")) {
      std::vector<Header> headers;
      // Older releases print an object, and newer ones a list of names and values in turn.
      for (std::size_t at = 0; at < given->size(); ++at) {
        const std::string name = given->is_object() ? given->names()[at] : (*given)[at++].text();
        headers.push_back({memory.keep(name), kept(&(*given)[at])});
      }
      record.headers = Headers(memory.keep<Header>(headers));
    }
    return read_partition(json_["partition"].scalar_text());
  }

 private:
  Json json_;
  std::optional<std::string> topic_;
};

// The fields that its `print.` properties ask for, with tabs between them:
//
//   CreateTime:1775830991000  Partition:0  Offset:7  Delivery:1  Epoch:0  a:1,b:2  key  value
//
// The headers and the key have no label, so the first line decides which of them every line has.
class ConsoleDump final : public TopicDump {
 public:
  std::optional<std::int32_t> read(std::string_view line, RawRecord& record, BatchMemory& memory) override {
    rest_ = line;
    for (const char* label : {"CreateTime:", "LogAppendTime:"}) {
      if (const auto time = take_labelled(label)) record.timestamp = kafka_timestamp(*time);
    }
    take_labelled("NO_TIMESTAMP");
    const std::optional<std::string_view> partition = take_labelled("Partition:");
    for (const char* label : {"Offset:", "Delivery:", "Epoch:"}) take_labelled(label);

    if (!std::exchange(started_, true)) {
      const auto tabs = std::ranges::count(rest_, '\t');
      const std::string_view first = rest_.substr(0, rest_.find('\t'));
      has_headers_ = first == "NO_HEADERS" || (tabs > 1 && first.find(':') != std::string_view::npos);
      has_key_ = tabs > (has_headers_ ? 1 : 0);
    }
    if (has_headers_) record.headers = Headers(headers_in(take_field(), memory));
    if (has_key_) record.key = unless_null(take_field());
    if (record.key == "NO_HEADERS")
      throw BadRecord("the dump has headers and no keys; dump it with print.key=true too");
    record.value = unless_null(rest_);
    return partition ? std::optional(read_partition(*partition)) : std::nullopt;
  }

 private:
  static std::optional<std::string_view> unless_null(std::string_view text) {
    return text == "null" ? std::nullopt : std::optional(text);
  }

  static std::span<const Header> headers_in(std::string_view field, BatchMemory& memory) {
    if (field == "NO_HEADERS") return {};
    std::vector<Header> headers;
    for (const auto part : std::views::split(field, ',')) {
      const std::string_view text(part.begin(), part.end());
      if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
        headers.push_back({text.substr(0, colon), unless_null(text.substr(colon + 1))});
      } else if (!headers.empty() && headers.back().value) {
        headers.back().value = std::string_view(headers.back().value->begin(), text.end());  // The value has a comma.
      }
    }
    return memory.keep<Header>(headers);
  }

  std::string_view take_field() {
    const std::size_t tab = rest_.find('\t');
    if (tab == std::string_view::npos) {
      throw BadRecord(
          "it has fewer tabs than the dump's first line. If values have line breaks, dump them with kcat -J");
    }
    return std::exchange(rest_, rest_.substr(tab + 1)).substr(0, tab);
  }

  std::optional<std::string_view> take_labelled(std::string_view label) {
    return rest_.starts_with(label) ? std::optional(take_field().substr(label.size())) : std::nullopt;
  }

  std::string_view rest_;
  bool started_ = false;
  bool has_headers_ = false;
  bool has_key_ = false;
};

}  // namespace

std::unique_ptr<TopicDump> TopicDump::starting_with(std::string_view first_line) try {
  const Json whole = Json::parse(first_line);
  const bool is_kcat =
      whole.find("value") == nullptr && whole.find("payload") != nullptr && whole.find("offset") != nullptr;
  return is_kcat ? std::make_unique<KcatDump>() : nullptr;
} catch (const BadRecord&) {
  return trimmed(first_line).find('\t') != std::string_view::npos && first_line.find('\n') == std::string_view::npos
             ? std::make_unique<ConsoleDump>()
             : nullptr;
}

std::int32_t read_partition(std::string_view text) {
  const std::int64_t number = whole_number(text).value_or(-1);
  if (number < 0 || number >= max_file_partitions)
    throw BadRecord("partition", fmt::format("it must be a whole number from 0 to {}", max_file_partitions - 1));
  return static_cast<std::int32_t>(number);
}

}  // namespace millrace::detail::files
