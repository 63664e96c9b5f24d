#include <millrace/connectors/files/bytes/filters.hpp>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <new>

#include <fmt/format.h>
#include <iconv.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <millrace/core/error.hpp>

namespace millrace::detail::files {
namespace {

[[noreturn]] void throw_damaged(std::string_view compression, std::string_view cause) {
  throw Error(fmt::format("is damaged, or is not compressed with {} as its name says: {}", compression, cause));
}

class Gzip final : public Filter {
 public:
  explicit Gzip(bool compresses) : compresses_(compresses) {
    constexpr int gzip_window = MAX_WBITS + 16;
    const int status =
        compresses ? deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY)
                   : inflateInit2(&stream_, gzip_window);
    if (status != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { compresses_ ? deflateEnd(&stream_) : inflateEnd(&stream_); }

  void convert(std::string_view& in, std::span<char>& out, bool is_last) override {
    // A file may have several members, as `cat a.gz b.gz` makes.
    if (is_complete_ && in.empty()) return;
    if (is_complete_) inflateReset(&stream_);
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(in.data()));
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = static_cast<uInt>(out.size());
    const int status = compresses_ ? deflate(&stream_, is_last ? Z_FINISH : Z_NO_FLUSH) : inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      throw_damaged("gzip", stream_.msg != nullptr ? stream_.msg : zError(status));
    is_complete_ = status == Z_STREAM_END;
    in = in.substr(in.size() - stream_.avail_in);
    out = out.last(stream_.avail_out);
  }

 private:
  bool compresses_;
  z_stream stream_{};
};

class ZstdDecompressor final : public Filter {
 public:
  void convert(std::string_view& in, std::span<char>& out, bool /*is_last*/) override {
    if (is_complete_ && in.empty()) return;
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t left = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_getErrorCode(left) == ZSTD_error_frameParameter_windowTooLarge)
      throw Error("needs a window beyond the limit of 128 MiB; pipe it in from zstd -dc --long=31");
    if (ZSTD_isError(left) != 0) throw_damaged("zstd", ZSTD_getErrorName(left));
    is_complete_ = left == 0;
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class ZstdCompressor final : public Filter {
 public:
  ZstdCompressor() { ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1); }

  void convert(std::string_view& in, std::span<char>& out, bool is_last) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t left = ZSTD_compressStream2(context_.get(), &to, &from, is_last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0) throw Error(fmt::format("cannot be compressed: {}", ZSTD_getErrorName(left)));
    is_complete_ = is_last && left == 0;
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

class TextDecoder final : public Filter {
 public:
  explicit TextDecoder(const std::string& encoding)
      : encoding_(encoding), iconv_(::iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(iconv_) == -1) {
      throw SetupError(
          fmt::format("--encoding {} is not known; give a name that `iconv -l` lists, such as windows-1252, latin1 or "
                      "utf-16. UTF-8 needs no flag, even with a byte order mark",
                      encoding));
    }
  }
  ~TextDecoder() override { ::iconv_close(iconv_); }

  void convert(std::string_view& in, std::span<char>& out, bool is_last) override {
    char* from = const_cast<char*>(in.data());
    std::size_t unread = in.size();
    char* to = out.data();
    std::size_t room = out.size();
    // Without input, `iconv` writes a letter that it has held back in case an accent follows.
    if (in.empty() && !is_last) return;
    const bool failed =
        ::iconv(iconv_, in.empty() ? nullptr : &from, &unread, &to, &room) == SIZE_MAX && errno == EILSEQ;
    line_ += std::count(out.data(), to, '\n');
    if (failed)
      throw Error(fmt::format("has bytes on line {} that are not {} text; check --encoding", line_, encoding_));
    is_complete_ = unread == 0;
    in = in.substr(in.size() - unread);
    out = out.last(room);
  }

 private:
  std::string encoding_;
  iconv_t iconv_;
  std::int64_t line_ = 1;
};

}  // namespace

std::unique_ptr<Filter> decompressor(Compression compression) {
  if (compression == Compression::gzip) return std::make_unique<Gzip>(false);
  return std::make_unique<ZstdDecompressor>();
}

std::unique_ptr<Filter> compressor(Compression compression) {
  if (compression == Compression::gzip) return std::make_unique<Gzip>(true);
  return std::make_unique<ZstdCompressor>();
}

std::unique_ptr<Filter> text_decoder(const std::string& encoding) { return std::make_unique<TextDecoder>(encoding); }

}  // namespace millrace::detail::files
