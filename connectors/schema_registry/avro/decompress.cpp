#include <millrace/connectors/schema_registry/avro/decompress.hpp>

#include <memory>

#include <fmt/format.h>
#include <snappy.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail::avro {
namespace {

[[noreturn]] void throw_corrupt() { throw BadRecord("it cannot be unpacked"); }
[[noreturn]] void throw_oversized() { throw BadRecord(fmt::format("it unpacks to over {} MiB", largest_block >> 20)); }

// Enlarges `into`, and returns its previous size.
std::size_t grow(std::string& into) {
  const std::size_t size = into.size();
  if (size > largest_block) throw_oversized();
  into.resize(std::min(largest_block + 1, 2 * size + 65'536));
  return size;
}

void decompress_deflate(std::string_view compressed, std::string& into) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(compressed.data()),
                  .avail_in = static_cast<uInt>(compressed.size())};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> ending(&stream, inflateEnd);
  into.clear();
  for (int status = Z_OK; status != Z_STREAM_END; into.resize(stream.total_out)) {
    const std::size_t done = grow(into);
    stream.next_out = reinterpret_cast<Bytef*>(into.data() + done);
    stream.avail_out = static_cast<uInt>(into.size() - done);
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) throw_corrupt();
  }
}

// The compressed bytes are followed by the CRC-32 of the contents, in big-endian order.
void decompress_snappy(std::string_view compressed, std::string& into) {
  std::size_t size = 0;
  if (compressed.size() < 4 || !snappy::GetUncompressedLength(compressed.data(), compressed.size() - 4, &size))
    throw_corrupt();
  if (size > largest_block) throw_oversized();
  if (!snappy::IsValidCompressedBuffer(compressed.data(), compressed.size() - 4) ||
      !snappy::Uncompress(compressed.data(), compressed.size() - 4, &into))
    throw_corrupt();
  uLong expected = 0;
  for (const char byte : compressed.substr(compressed.size() - 4))
    expected = expected << 8 | static_cast<unsigned char>(byte);
  if (crc32_z(0, reinterpret_cast<const Bytef*>(into.data()), into.size()) != expected)
    throw BadRecord("its checksum is wrong");
}

void decompress_zstd(std::string_view compressed, std::string& into) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_inBuffer in{compressed.data(), compressed.size(), 0};
  into.clear();
  for (std::size_t awaited = 1; awaited != 0 || in.pos < in.size;) {
    const std::size_t done = grow(into);
    ZSTD_outBuffer out{into.data(), into.size(), done};
    awaited = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(awaited) != 0 || (awaited != 0 && in.pos == in.size && out.pos < out.size)) throw_corrupt();
    into.resize(out.pos);
  }
}

}  // namespace

Decompress decompressor_for(std::string_view codec) {
  if (codec == "null") return nullptr;
  if (codec == "deflate") return decompress_deflate;
  if (codec == "snappy") return decompress_snappy;
  if (codec == "zstandard") return decompress_zstd;
  throw Error(fmt::format("it is packed with {}; only null, deflate, snappy and zstandard are read", excerpt(codec)));
}

}  // namespace millrace::detail::avro
