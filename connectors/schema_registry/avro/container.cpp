// A container file starts with "Obj" and the byte 1, a map of bytes that holds the schema and the codec, and a sync
// marker of 16 bytes. Each block consists of its number of records, its size, its compressed records, and the marker
// again.
#include <millrace/connectors/schema_registry/avro/container.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/connectors/schema_registry/avro/binary.hpp>
#include <millrace/connectors/schema_registry/avro/decompress.hpp>

namespace millrace::detail::avro {
namespace {

constexpr std::string_view magic = "Obj\x01";
constexpr std::size_t marker_size = 16;

class Cutter final : public ContainerCutter {
 public:
  explicit Cutter(std::function<std::string(const std::string&)> adopt) : adopt_(std::move(adopt)) {}

  void feed(std::string_view bytes) override {
    ended_ = bytes.empty();
    buffer_.erase(0, std::exchange(used_, 0)).append(bytes);
  }

  Cut next() override {
    if (!tree_ && !read_header()) return {};
    try {
      while (records_left_ == 0) {
        if (!block_rest_.empty()) throw BadRecord("bytes follow its last record");
        if (lost_ && !find_marker()) return {ended_ ? Cut::Kind::ended : Cut::Kind::starved};
        if (unread().empty() && ended_) return {Cut::Kind::ended};
        if (!read_block()) return {};
      }
      block_input_->skip(tree_->root());
      const std::size_t size = block_rest_.size() - block_input_->rest().size();
      const std::string_view record = block_rest_.substr(0, size);
      block_rest_.remove_prefix(size);
      --records_left_;
      return {Cut::Kind::record, record, prefix_};
    } catch (const BadRecord& bad) {
      text_ =
          fmt::format("block {} is damaged, and none of its records from here on can be read: {}", blocks_, bad.what());
      records_left_ = 0;
      block_rest_ = {};
      return {Cut::Kind::damage, text_};
    }
  }

 private:
  [[nodiscard]] std::string_view unread() const { return std::string_view(buffer_).substr(used_); }

  bool read_header() {
    if (!buffer_.starts_with(magic.substr(0, buffer_.size())) || (ended_ && buffer_.empty()))
      throw Error("it is no Avro container file");
    std::string schema;
    std::string_view codec = "null";
    Input in(buffer_);
    try {
      in.take(magic.size());
      in.items([&](std::size_t) {
        const std::string_view name = in.bytes();
        const std::string_view value = in.bytes();
        if (name == "avro.schema") schema = value;
        if (name == "avro.codec") codec = value;
      });
      marker_ = in.take(marker_size);
    } catch (const CutShort&) {
      if (ended_ || buffer_.size() > max_record_bytes) throw Error("its header is cut short or damaged");
      return false;
    }
    used_ = buffer_.size() - in.rest().size();
    decompress_ = decompressor_for(codec);
    tree_.emplace(schema);
    prefix_ = adopt_(schema);
    return true;
  }

  bool read_block() {
    Input in(unread());
    std::int64_t count = 0;
    std::string_view compressed;
    lost_ = true;
    ++blocks_;
    try {
      count = in.number();
      const auto size = static_cast<std::uint64_t>(in.number());
      if (count < 0 || size > largest_block)
        throw BadRecord(
            fmt::format("it claims {} records in {} bytes; the limit is {} MiB", count, size, largest_block >> 20));
      compressed = in.take(size);
      if (in.take(marker_size) != marker_) throw BadRecord("the file's marker does not follow it");
    } catch (const CutShort&) {
      if (ended_) throw;
      lost_ = false;
      --blocks_;
      return false;
    }
    lost_ = false;
    used_ = buffer_.size() - in.rest().size();
    if (decompress_ != nullptr) decompress_(compressed, block_);
    block_rest_ = decompress_ != nullptr ? std::string_view(block_) : compressed;
    block_input_.emplace(block_rest_).count_value(count);
    records_left_ = count;
    return true;
  }

  bool find_marker() {
    const std::size_t found = unread().find(marker_);
    lost_ = found == std::string_view::npos;
    used_ += lost_ ? unread().size() - std::min(unread().size(), marker_size) : found + marker_size;
    return !lost_;
  }

  std::function<std::string(const std::string&)> adopt_;
  std::string buffer_;
  std::size_t used_ = 0;
  bool ended_ = false;
  /// True while the start of the next block is unknown, and has to be found by searching for the marker.
  bool lost_ = false;

  std::optional<Tree> tree_;
  std::string marker_;
  std::string prefix_;
  Decompress decompress_ = nullptr;

  std::int64_t blocks_ = 0;
  std::string block_;
  std::optional<Input> block_input_;
  std::string_view block_rest_;
  std::int64_t records_left_ = 0;
  std::string text_;
};

}  // namespace

std::unique_ptr<ContainerCutter> container_cutter(std::function<std::string(const std::string&)> adopt) {
  return std::make_unique<Cutter>(std::move(adopt));
}

}  // namespace millrace::detail::avro
