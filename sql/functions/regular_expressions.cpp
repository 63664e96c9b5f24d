// LIKE and the functions of regular expressions. RE2 takes a time that is linear in the text, whatever the pattern is.
#include <algorithm>
#include <memory>

#include <fmt/format.h>
#include <re2/re2.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/sql/functions/function.hpp>

namespace millrace::detail::sql {
namespace {

using Regex = std::shared_ptr<const RE2>;

Regex compile_regex(const std::string& pattern) {
  auto regex = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (regex->ok()) return regex;
  throw TypeError(fmt::format("{} is not a regular expression that RE2 takes: {}", excerpt(pattern), regex->error()));
}

std::string like_as_regex(std::string_view pattern, std::string_view escape) {
  if (escape.size() > 1) throw TypeError("the ESCAPE of LIKE must be one ASCII character");
  std::string regex = "(?s)";
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool is_escaped = pattern.substr(at, 1) == escape;
    if (is_escaped && ++at == pattern.size()) throw TypeError("a LIKE pattern ends with its escape character");
    const bool is_wildcard = !is_escaped && (pattern[at] == '%' || pattern[at] == '_');
    regex += !is_wildcard ? RE2::QuoteMeta(pattern.substr(at, 1)) : pattern[at] == '%' ? ".*" : ".";
  }
  return regex;
}

// The pattern is the second argument. A constant one is compiled once, and any other whenever it changes.
template <class Compute>
Expr with_regex(const Call& call, const DataType& result,
                const std::function<std::string(const std::string&)>& regex_of, Compute compute) {
  const Expression& pattern = *call.arguments[1];
  const Regex fixed = pattern.is_constant() ? compile_regex(regex_of(pattern.value.text)) : nullptr;
  return call.make(result, strict([=](Value& out, Arguments in) {
                     if (fixed) return compute(out, in, *fixed);
                     thread_local Regex latest;
                     const std::string wanted = regex_of(in[1].text);
                     if (!latest || latest->pattern() != wanted) latest = compile_regex(wanted);
                     compute(out, in, *latest);
                   }));
}

Expr like(Call& call) {
  call.expect("ss|s");
  const std::string escape = call.arguments.size() > 2 ? call.constant_at(2).text : "";
  return with_regex(
      call, TypeId::boolean, [escape](const std::string& pattern) { return like_as_regex(pattern, escape); },
      [](Value& out, Arguments in, const RE2& regex) { out.boolean = RE2::FullMatch(in[0].text, regex); });
}

void extract_group(Value& out, Arguments in, const RE2& regex) {
  const std::int64_t group = in.size() > 2 ? in[2].integer : 0;
  out.is_null = group < 0 || group > regex.NumberOfCapturingGroups();
  if (out.is_null) return;
  std::vector<absl::string_view> groups(group + 1);
  const std::string& text = in[0].text;
  out.is_null = !regex.Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size())) ||
                groups.back().data() == nullptr;
  if (!out.is_null) out.text = groups.back();
}

// As in Flink, the replacement is plain text.
void replace_matches(Value& out, Arguments in, const RE2& regex) {
  std::string replacement;
  for (const char byte : in[2].text) replacement.append(byte == '\\' ? 2 : 1, byte);
  out.text = in[0].text;
  if ((out.text.size() + 1) * replacement.size() > max_record_bytes)
    check_result_size(RE2::GlobalReplace(&out.text, regex, "") * replacement.size());
  RE2::GlobalReplace(&(out.text = in[0].text), regex, replacement);
}

template <class Compute>
Function regex_function(const char* signature, TypeId result, Compute compute) {
  return [=](Call& call) {
    call.expect(signature);
    return with_regex(call, result, std::identity(), compute);
  };
}

}  // namespace

void define_regular_expressions(Functions& functions) {
  functions.define("LIKE", like);
  functions.define("REGEXP", regex_function("ss", TypeId::boolean, [](Value& out, Arguments in, const RE2& regex) {
                     out.boolean = RE2::PartialMatch(in[0].text, regex);
                   }));
  functions.define("REGEXP_EXTRACT", regex_function("ss|i", TypeId::string, extract_group));
  functions.define("REGEXP_REPLACE", regex_function("sss", TypeId::string, replace_matches));
}

}  // namespace millrace::detail::sql
