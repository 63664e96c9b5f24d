#include "fuzz/container_seeds.hpp"

#include <array>
#include <string>
#include <utility>

#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/connectors/schema_registry/avro/dynamic.hpp>

namespace fuzz {
namespace {

namespace mr = millrace;
namespace encoding = mr::detail::avro;
using mr::detail::wire::append_signed;

std::string compressed(std::string_view codec, const std::string& block) {
  const auto* bytes = reinterpret_cast<const Bytef*>(block.data());
  std::string packed(block.size() + 256, '\0');
  if (codec == "deflate") {
    uLongf size = packed.size();
    require(::compress(reinterpret_cast<Bytef*>(packed.data()), &size, bytes, block.size()) == Z_OK);
    // Avro leaves out zlib's header of two bytes and its checksum of four.
    return packed.substr(2, size - 6);
  }
  if (codec == "snappy") {
    snappy::Compress(block.data(), block.size(), &packed);
    const uLong checksum = crc32_z(0, bytes, block.size());
    for (int shift = 24; shift >= 0; shift -= 8) packed.push_back(static_cast<char>(checksum >> shift));
    return packed;
  }
  if (codec == "zstandard") {
    packed.resize(ZSTD_compress(packed.data(), packed.size(), block.data(), block.size(), 1));
    return packed;
  }
  return block;
}

std::string container_of(std::string_view schema, const mr::Json& values, std::string_view codec) {
  constexpr std::string_view marker = "end of one block";
  std::string file = "Obj\x01";
  append_signed(2, file);
  for (const std::string_view text : std::array<std::string_view, 4>{"avro.schema", schema, "avro.codec", codec})
    encoding::append_text(text, file);
  append_signed(0, file);
  file += marker;

  const encoding::Tree tree(schema);
  std::string block;
  for (const mr::Json& value : values.elements()) encoding::from_json(tree.root(), value, block);
  for (int blocks = 0; blocks < 2; ++blocks) {
    append_signed(std::ssize(values.elements()), file);
    encoding::append_text(compressed(codec, block), file);
    file += marker;
  }
  return file;
}

}  // namespace

Seeds container_seeds() {
  constexpr std::array samples{
      std::pair(R"({"type":"record","name":"coast.Tide","fields":[{"name":"gauge","type":"string"},)"
                R"({"name":"time","type":"long"},{"name":"centimetres","type":"int"}]})",
                R"([{"gauge":"north-pier","time":-533779200000,"centimetres":336},)"
                R"({"gauge":"north-pier","time":-533757600000,"centimetres":-48}])"),
      std::pair(R"({"type":"record","name":"Berth","fields":[{"name":"ship","type":["string","null"]}]})",
                R"([{"ship":"Petrel"},{"ship":null}])")};
  Seeds seeds;
  for (const auto& [schema, values] : samples) {
    for (const char* codec : {"null", "deflate", "snappy", "zstandard"})
      seeds.push_back(container_of(schema, mr::Json::parse(values), codec));
  }
  return seeds;
}

}  // namespace fuzz
