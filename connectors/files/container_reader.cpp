#include <millrace/connectors/files/container_reader.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/schema/schema_format.hpp>
#include <millrace/core/batch_memory.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

constexpr std::size_t container_batch_bytes = std::size_t{1} << 20;

class ContainerReader final : public Reader {
 public:
  ContainerReader(InputFile file, std::unique_ptr<ContainerCutter> cutter)
      : file_(std::move(file)), cutter_(std::move(cutter)) {}

  Batch read(std::size_t most) override {
    using Kind = ContainerCutter::Cut::Kind;
    records_.clear();
    memory_.clear();
    for (std::size_t bytes = 0; records_.size() < most && bytes < container_batch_bytes;) {
      const ContainerCutter::Cut cut = next();
      if (cut.kind == Kind::ended) return {records_, position_, Batch::State::ended};
      if (cut.kind == Kind::starved) {
        const std::optional<std::size_t> count = records_.empty() ? file_.read(buffer_) : std::nullopt;
        if (!count) break;
        cutter_->feed({buffer_.data(), *count});
        bytes += *count;
        continue;
      }
      RawRecord& record = records_.emplace_back(position_++);
      const std::span<char> copy = memory_.allocate<char>(cut.prefix.size() + cut.bytes.size());
      std::ranges::copy(cut.bytes, std::ranges::copy(cut.prefix, copy.begin()).out);
      (cut.kind == Kind::record ? record.value.emplace() : record.damage) = std::string_view(copy.data(), copy.size());
      bytes += cut.bytes.size();
    }
    return {records_, position_};
  }

  [[nodiscard]] std::string locate(const RawRecord& record) const override {
    return fmt::format("{}, record {}", file_.name(), record.offset + 1);
  }

  [[nodiscard]] std::optional<double> progress() const override { return file_.progress(); }

 private:
  ContainerCutter::Cut next() try { return cutter_->next(); } catch (const Error& error) {
    throw Error(fmt::format("{} cannot be read: {}", file_.name(), error.what()));
  }

  InputFile file_;
  std::unique_ptr<ContainerCutter> cutter_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{128} << 10);
  BatchMemory memory_;
  std::vector<RawRecord> records_;
  std::int64_t position_ = 0;
};

}  // namespace

std::unique_ptr<Reader> container_reader(InputFile file, const SchemaFormat* format) {
  std::unique_ptr<ContainerCutter> cutter = format != nullptr ? format->cutter() : nullptr;
  if (cutter) return std::make_unique<ContainerReader>(std::move(file), std::move(cutter));
  throw SetupError(
      fmt::format("{} is Avro, and its source's codec is not; give that .codec = millrace::avro<T>()", file.name()));
}

}  // namespace millrace::detail::files
