// The functions of strings. Positions and lengths count Unicode code points, and positions count from 1.
#include <algorithm>
#include <cctype>
#include <locale>

#include <boost/hash2/md5.hpp>
#include <boost/hash2/sha1.hpp>
#include <boost/hash2/sha2.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/functions/function.hpp>

namespace millrace::detail::sql {
namespace {

using boost::locale::conv::utf_to_utf;
constexpr std::size_t nowhere = std::string_view::npos;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

std::int64_t length_of(std::string_view text) { return std::ranges::count_if(text, starts_character); }

// Returns the number of bytes that the first `characters` take.
std::size_t bytes_of(std::string_view text, std::int64_t characters) {
  return std::ranges::find_if(text, [&](char byte) { return starts_character(byte) && characters-- <= 0; }) -
         text.begin();
}

void substring(Value& out, Arguments in) {
  std::string_view text = in[0].text;
  const std::int64_t position = in[1].integer;
  out.is_null = in.size() > 2 && in[2].integer < 0;
  const std::int64_t skipped = position < 0 ? length_of(text) + position : position - 1;
  text.remove_prefix(position < 0 && skipped < 0 ? text.size() : bytes_of(text, skipped));
  out.text = text.substr(0, in.size() > 2 ? bytes_of(text, in[2].integer) : nowhere);
}

std::int64_t position_in(std::string_view text, std::string_view wanted, std::int64_t from = 1) {
  if (wanted.empty()) return 1;
  const std::size_t found = text.find(wanted, bytes_of(text, std::max<std::int64_t>(from, 1) - 1));
  return found == nowhere ? 0 : length_of(text.substr(0, found)) + 1;
}

template <bool Leading, bool Trailing>
void trim(Value& out, Arguments in) {
  std::string_view text = in[0].text;
  const std::string_view removed = in.size() > 1 ? std::string_view(in[1].text) : " ";
  while (Leading && !text.empty() && removed.find(text.substr(0, bytes_of(text, 1))) != nowhere)
    text.remove_prefix(bytes_of(text, 1));
  while (Trailing && !text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && !starts_character(text[last])) --last;
    if (removed.find(text.substr(last)) == nowhere) break;
    text = text.substr(0, last);
  }
  out.text = text;
}

template <bool Upper>
void change_case(Value& out, Arguments in) {
  if (std::ranges::all_of(in[0].text, [](unsigned char byte) { return byte < 0x80; })) {
    out.text = in[0].text;
    for (char& letter : out.text) {
      if (letter >= (Upper ? 'a' : 'A') && letter <= (Upper ? 'z' : 'Z')) letter ^= 'a' ^ 'A';
    }
    return;
  }
  static const std::locale unicode("C.UTF-8");
  std::wstring wide = utf_to_utf<wchar_t>(in[0].text);
  for (wchar_t& letter : wide) letter = Upper ? std::toupper(letter, unicode) : std::tolower(letter, unicode);
  out.text = utf_to_utf<char>(wide);
}

void capitalize_words(Value& out, Arguments in) {
  out.text = in[0].text;
  bool is_in_word = false;
  for (char& letter : out.text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < 0x80) letter = static_cast<char>(is_in_word ? std::tolower(byte) : std::toupper(byte));
    is_in_word = byte < 0x80 && std::isalnum(byte) != 0;
  }
}

template <bool OnLeft>
void pad(Value& out, Arguments in) {
  const std::string_view filler = in[2].text;
  out.is_null = in[1].integer < 0 || length_of(filler) == 0;
  if (out.is_null) return;
  check_result_size(in[1].integer);
  const std::int64_t missing = in[1].integer - length_of(in[0].text);
  std::string padding;
  for (std::int64_t length = 0; length < missing; length += length_of(filler)) padding += filler;
  padding.resize(bytes_of(padding, missing));
  out.text.assign(in[0].text, 0, bytes_of(in[0].text, in[1].integer)).insert(OnLeft ? 0 : out.text.size(), padding);
}

// Calls `take` for each part between separators, until it returns false. An empty separator splits into characters.
template <class Take>
void split_at(std::string_view text, std::string_view separator, const Take& take) {
  while (true) {
    std::size_t end = separator.empty() ? bytes_of(text, 1) : text.find(separator);
    if (end == text.size()) end = nowhere;
    if (!take(text.substr(0, end)) || end == nowhere) return;
    text.remove_prefix(end + separator.size());
  }
}

void replace_text(Value& out, Arguments in) {
  if (in[1].text.empty()) return void(out.text = in[0].text);
  out.text.clear();
  std::string_view between;
  split_at(in[0].text, in[1].text, [&](std::string_view part) {
    check_result_size(out.text.append(std::exchange(between, in[2].text)).append(part).size());
    return true;
  });
}

void split_index(Value& out, Arguments in) {
  out.is_null = true;
  std::int64_t left = in[2].integer;
  if (left < 0 || in[0].text.empty()) return;
  split_at(in[0].text, in[1].text, [&](std::string_view part) {
    if (left-- > 0) return true;
    out.text = part;
    return out.is_null = false;
  });
}

// As in Flink, values of other types are joined as their text.
void cast_to_strings(Call& call) {
  call.expect("x*");
  for (Expr& each : call.arguments) each = each->type.is_nested() ? each : cast(each, TypeId::string, call.zone);
  call.expect("s*");
}

Expr concatenate(Call& call) {
  const bool of_bytes = !call.arguments.empty() && std::ranges::all_of(call.arguments, [](const Expr& each) {
    return each->type.id == TypeId::bytes;
  });
  if (!of_bytes) cast_to_strings(call);
  return call.make(call.type(0), strict([](Value& out, Arguments in) {
                     out.text.clear();
                     for (std::size_t index = 0; index < in.size(); ++index)
                       check_result_size(out.text.append(in[index].text).size());
                   }));
}

Expr concatenate_with_separator(Call& call) {
  cast_to_strings(call);
  return call.make(TypeId::string, each_row([](Value& out, Arguments in) {
                     out.is_null = in[0].is_null;
                     out.text.clear();
                     std::string_view between;
                     for (std::size_t index = 1; index < in.size(); ++index) {
                       if (in[index].is_null) continue;
                       out.text.append(std::exchange(between, in[0].text)).append(in[index].text);
                       check_result_size(out.text.size());
                     }
                   }));
}

template <class Hash>
void digest_of(Value& out, Arguments in) {
  Hash hash;
  hash.update(in[0].text.data(), in[0].text.size());
  out.text = boost::hash2::to_string(hash.result());
}

void define_searches(Functions& functions) {
  functions.define("CHAR_LENGTH,CHARACTER_LENGTH", "s", TypeId::int32,
                   [](Value& out, Arguments in) { out.integer = length_of(in[0].text); });
  functions.define("POSITION,LOCATE", "ss|i", TypeId::int32, [](Value& out, Arguments in) {
    out.integer = position_in(in[1].text, in[0].text, in.size() > 2 ? in[2].integer : 1);
  });
  functions.define("INSTR", "ss", TypeId::int32,
                   [](Value& out, Arguments in) { out.integer = position_in(in[0].text, in[1].text); });
  functions.define("STARTSWITH", "ss", TypeId::boolean,
                   [](Value& out, Arguments in) { out.boolean = in[0].text.starts_with(in[1].text); });
  functions.define("ENDSWITH", "ss", TypeId::boolean,
                   [](Value& out, Arguments in) { out.boolean = in[0].text.ends_with(in[1].text); });
  functions.define("SPLIT_INDEX", "ssi", TypeId::string, split_index);
  functions.define("SPLIT", "ss", array_of(TypeId::string), [](Value& out, Arguments in) {
    out.mutable_items().clear();
    if (in[0].text.empty()) return;
    split_at(in[0].text, in[1].text, [&](std::string_view part) {
      out.mutable_items().push_back(Value::of_text(std::string(part)));
      return true;
    });
  });
}

void define_encodings(Functions& functions) {
  functions.define("ASCII", "s", TypeId::int32, [](Value& out, Arguments in) {
    out.integer = in[0].text.empty() ? 0 : static_cast<unsigned char>(in[0].text.front());
  });
  functions.define("CHR", "i", TypeId::string, [](Value& out, Arguments in) {
    out.text = utf_to_utf<char>(std::wstring(in[0].integer < 0 ? 0 : 1, static_cast<wchar_t>(in[0].integer & 0xFF)));
  });
  functions.define("MD5", "s", TypeId::string, digest_of<boost::hash2::md5_128>);
  functions.define("SHA1", "s", TypeId::string, digest_of<boost::hash2::sha1_160>);
  functions.define("SHA512", "s", TypeId::string, digest_of<boost::hash2::sha2_512>);
  functions.define("SHA256", "s", TypeId::string, digest_of<boost::hash2::sha2_256>);
  functions.define("TO_BASE64", "s", TypeId::string, [](Value& out, Arguments in) {
    check_result_size(in[0].text.size());
    append_base64(in[0].text, out.text.erase());
  });
  functions.define("FROM_BASE64", "s", TypeId::string, [](Value& out, Arguments in) {
    read_base64(in[0].text, out.text);
    out.text = as_utf8(out.text);
  });
}

}  // namespace

void define_strings(Functions& functions) {
  define_searches(functions);
  define_encodings(functions);
  functions.define("||,CONCAT", concatenate);
  functions.define("CONCAT_WS", concatenate_with_separator);
  functions.define("UPPER", "s", TypeId::string, change_case<true>);
  functions.define("LOWER", "s", TypeId::string, change_case<false>);
  functions.define("INITCAP", "s", TypeId::string, capitalize_words);
  functions.define("SUBSTRING,SUBSTR", "si|i", TypeId::string, substring);
  functions.define("BTRIM", "s|s", TypeId::string, trim<true, true>);
  functions.define("LTRIM", "s|s", TypeId::string, trim<true, false>);
  functions.define("RTRIM", "s|s", TypeId::string, trim<false, true>);
  functions.define("LPAD", "sis", TypeId::string, pad<true>);
  functions.define("RPAD", "sis", TypeId::string, pad<false>);
  functions.define("REPLACE", "sss", TypeId::string, replace_text);
  functions.define("LEFT", "si", TypeId::string, [](Value& out, Arguments in) {
    out.text.assign(in[0].text, 0, bytes_of(in[0].text, in[1].integer));
  });
  functions.define("RIGHT", "si", TypeId::string, [](Value& out, Arguments in) {
    const std::int64_t skipped = length_of(in[0].text) - std::max<std::int64_t>(in[1].integer, 0);
    out.text.assign(in[0].text, bytes_of(in[0].text, skipped));
  });
  functions.define("REVERSE", "s", TypeId::string, [](Value& out, Arguments in) {
    std::wstring wide = utf_to_utf<wchar_t>(in[0].text);
    std::ranges::reverse(wide);
    out.text = utf_to_utf<char>(wide);
  });
  functions.define("REPEAT", "si", TypeId::string, [](Value& out, Arguments in) {
    const auto times = static_cast<std::size_t>(std::clamp<std::int64_t>(in[1].integer, 0, max_record_bytes + 1));
    check_result_size(times * in[0].text.size());
    for (out.text.clear(); out.text.size() < times * in[0].text.size();) out.text += in[0].text;
  });
}

}  // namespace millrace::detail::sql
