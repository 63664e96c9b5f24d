#pragma once

#include <functional>
#include <memory>

#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail {

/// Wraps a source's `Decoder`, and supplies the forms and the text rules with which one topic's records are read.
class RecordDecoder {
 public:
  RecordDecoder(const SourceNode& source, const InputTopic::Traits& topic, const TextRules& rules, std::size_t capacity)
      : decoder_(source.make_decoder(capacity)),
        schemas_(source.schemas),
        value_in_headers_(source.value_in_headers),
        key_form_(topic.key_form),
        value_form_(topic.value_form),
        rules_(&rules) {}

  /// False while a schema that the record needs is being fetched.
  [[nodiscard]] bool ready(const RawRecord& raw) const {
    return (!schemas_.key || !raw.key || schemas_.key->ready(key_of(raw))) &&
           (!schemas_.value || !raw.value || schemas_.value->ready(value_of(raw)));
  }

  /// See `Decoder::decode`.
  [[gnu::always_inline]] void decode(const RawRecord& raw, std::size_t index, Decoder::Decoded& decoded) {
    if (!raw.damage.empty()) throw BadRecord(std::string(raw.damage));
    const Payload key = key_of(raw);
    Payload value = value_of(raw);
    value.key = raw.key ? &key : nullptr;
    value.typed = raw.typed;
    if (key.bytes.size() > max_record_bytes || value.bytes.size() > max_record_bytes) {
      throw BadRecord("the record is larger than the limit of 16 MiB");
    }
    const bool has_value = raw.value || (value_in_headers_ && value_in_headers_(raw.headers));
    decoder_->decode(value.key, has_value ? &value : nullptr, index, decoded);
  }

 private:
  [[nodiscard]] Payload key_of(const RawRecord& raw) const {
    return {raw.key.value_or(""), key_form_, nullptr, rules_, &raw.headers, nullptr, true};
  }
  [[nodiscard]] Payload value_of(const RawRecord& raw) const {
    return {raw.value.value_or(""), raw.row != nullptr ? Form::row : value_form_, raw.row, rules_,
            &raw.headers,           raw.timestamp ? &*raw.timestamp : nullptr,    false};
  }

  std::unique_ptr<Decoder> decoder_;
  TopicSchemas schemas_;
  std::function<bool(const Headers&)> value_in_headers_;
  Form key_form_;
  Form value_form_;
  const TextRules* rules_;
};

}  // namespace millrace::detail
