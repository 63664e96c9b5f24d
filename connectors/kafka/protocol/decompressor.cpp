#include <millrace/connectors/kafka/protocol/decompressor.hpp>

#include <algorithm>
#include <limits>
#include <new>

#include <lz4frame.h>
#include <snappy.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <millrace/connectors/kafka/protocol/encoding.hpp>

namespace millrace::detail::kafka {
namespace {

using Size = std::optional<std::size_t>;

[[noreturn]] void refuse_compressed(const char* codec) { throw Malformed(std::string("it is not valid ") + codec); }

Size from_gzip(std::string_view compressed, std::span<char> into) {
  constexpr int with_gzip_header = 16;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(compressed.data()),
                  .avail_in = static_cast<uInt>(compressed.size()),
                  .next_out = reinterpret_cast<Bytef*>(into.data()),
                  .avail_out = static_cast<uInt>(std::min<std::size_t>(into.size(), std::numeric_limits<uInt>::max()))};
  if (inflateInit2(&stream, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> ending(&stream, inflateEnd);
  const int status = inflate(&stream, Z_FINISH);
  if (status == Z_STREAM_END) return stream.total_out;
  if (status != Z_BUF_ERROR || stream.avail_out > 0) refuse_compressed("gzip");
  return std::nullopt;
}

Size from_raw_snappy(std::string_view compressed, std::span<char> into) {
  std::size_t size = 0;
  if (!snappy::GetUncompressedLength(compressed.data(), compressed.size(), &size)) refuse_compressed("snappy");
  if (size > into.size()) return std::nullopt;
  if (!snappy::RawUncompress(compressed.data(), compressed.size(), into.data())) refuse_compressed("snappy");
  return size;
}

// librdkafka writes one raw block. Java writes a magic string, two version numbers, and blocks that each have a length.
Size from_snappy(std::string_view compressed, std::span<char> into) {
  constexpr std::string_view java_magic("\x82SNAPPY\0", 8);
  if (!compressed.starts_with(java_magic)) return from_raw_snappy(compressed, into);
  FieldReader blocks(compressed);
  blocks.raw(java_magic.size() + 2 * sizeof(std::int32_t));
  std::size_t size = 0;
  while (!blocks.rest().empty()) {
    const Size block = from_raw_snappy(blocks.bytes(), into.subspan(size));
    if (!block) return std::nullopt;
    size += *block;
  }
  return size;
}

Size from_lz4(LZ4F_dctx* context, std::string_view compressed, std::span<char> into) {
  LZ4F_resetDecompressionContext(context);
  std::size_t read = compressed.size();
  std::size_t written = into.size();
  const LZ4F_decompressOptions_t options{.stableDst = 1};
  const std::size_t awaited = LZ4F_decompress(context, into.data(), &written, compressed.data(), &read, &options);
  if (awaited == 0) return written;
  if (LZ4F_isError(awaited) != 0 || written < into.size()) refuse_compressed("lz4");
  return std::nullopt;
}

Size from_zstd(ZSTD_DCtx* context, std::string_view compressed, std::span<char> into) {
  const std::size_t size = ZSTD_decompressDCtx(context, into.data(), into.size(), compressed.data(), compressed.size());
  if (ZSTD_isError(size) == 0) return size;
  if (ZSTD_getErrorCode(size) != ZSTD_error_dstSize_tooSmall) refuse_compressed("zstd");
  return std::nullopt;
}

}  // namespace

struct Decompressor::Contexts {
  LZ4F_dctx* lz4() {
    LZ4F_dctx* made = nullptr;
    if (!lz4_ && LZ4F_isError(LZ4F_createDecompressionContext(&made, LZ4F_VERSION)) != 0) throw std::bad_alloc();
    if (made != nullptr) lz4_.reset(made);
    return lz4_.get();
  }

  ZSTD_DCtx* zstd() {
    if (!zstd_) zstd_.reset(ZSTD_createDCtx());
    if (!zstd_) throw std::bad_alloc();
    return zstd_.get();
  }

 private:
  std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> lz4_{nullptr, LZ4F_freeDecompressionContext};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{nullptr, ZSTD_freeDCtx};
};

Decompressor::Decompressor() : contexts_(std::make_unique<Contexts>()) {}
Decompressor::~Decompressor() = default;

std::optional<std::size_t> Decompressor::decompress(Compression codec, std::string_view compressed,
                                                    std::span<char> into) {
  switch (codec) {
    case Compression::gzip:
      return from_gzip(compressed, into);
    case Compression::snappy:
      return from_snappy(compressed, into);
    case Compression::lz4:
      return from_lz4(contexts_->lz4(), compressed, into);
    case Compression::zstd:
      return from_zstd(contexts_->zstd(), compressed, into);
    default:
      throw Malformed("its compression codec is unknown");
  }
}

}  // namespace millrace::detail::kafka
