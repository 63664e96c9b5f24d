#include <millrace/app/correction/difference.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t examples_of_each_kind = 3;
constexpr std::size_t longest_example = 400;

std::string shown_in_example(std::string_view bytes) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7f; };
  if (!is_utf8(bytes) || std::ranges::any_of(bytes, is_control)) return fmt::format("({} bytes)", bytes.size());
  if (bytes.size() <= longest_example) return std::string(bytes);
  std::size_t size = longest_example;
  while (!is_utf8(bytes.substr(0, size))) --size;
  return fmt::format("{}... ({} bytes)", bytes.substr(0, size), bytes.size());
}

}  // namespace

Difference::Difference(RowTable& held, RowTable& wanted, const Scope& scope)
    : held_(held), wanted_(wanted), scope_(scope) {
  compare([&](Kind kind, RowCorrection correction) {
    if (++counts_[static_cast<std::size_t>(kind)] <= examples_of_each_kind && kind <= Kind::deleted)
      examples_.push_back(std::move(correction));
  });
}

Difference::Kind Difference::unless_foreign(Kind kind, const OutputRow& held) const {
  if (held.writer == OutputRow::Writer::another) return Kind::of_another_writer;
  return held.writer == OutputRow::Writer::unknown && !scope_.is_sole_writer ? Kind::of_unknown_writer : kind;
}

void Difference::compare(const std::function<void(Kind, RowCorrection)>& visit) {
  wanted_.for_each([&](OutputRow wanted) {
    std::optional<OutputRow> held = held_.find(wanted.id);
    if (wanted.time >= scope_.closed_until) return;
    // A held row from after the range is a later result for the same key.
    if (is_in_range(wanted) ? held && held->time >= scope_.to : !held || !is_in_range(*held)) return;
    Kind kind = Kind::added;
    if (held) kind = held->content == wanted.content ? Kind::equal : unless_foreign(Kind::changed, *held);
    visit(kind, {std::move(held), std::move(wanted)});
  });
  held_.for_each([&](OutputRow held) {
    if (scope_.compares_outside && !is_in_range(held) && held.time < scope_.closed_until &&
        unless_foreign(Kind::outside, held) == Kind::outside) {
      const std::optional<OutputRow> wanted = wanted_.find(held.id);
      const bool is_replaced = wanted && is_in_range(*wanted) && held.time < scope_.to;
      if (!wanted || (wanted->content != held.content && !is_replaced)) visit(Kind::outside, {});
    }
    const bool is_undated = held.time == time_before_all && held.writer != OutputRow::Writer::another;
    if ((!is_in_range(held) && !is_undated) || wanted_.find(held.id)) return;
    const Kind kind = is_undated ? Kind::undated : unless_foreign(Kind::deleted, held);
    visit(kind, {std::move(held), std::nullopt});
  });
}

std::string Difference::describe(const KeyedOutput& output) const {
  std::string text = fmt::format("{}, from {} to {}: {} changed, {} added, {} deleted, {} equal\n", output.name(),
                                 to_string(scope_.from), to_string(scope_.to), count(Kind::changed), count(Kind::added),
                                 count(Kind::deleted), count(Kind::equal));
  for (const auto& [held, wanted] : examples_) {
    text += fmt::format("  {}\n", shown_in_example(output.key_text(held ? *held : *wanted)));
    text += fmt::format("    old: {}\n", held ? shown_in_example(held->content) : "none");
    text += fmt::format("    new: {}\n", wanted ? shown_in_example(wanted->content) : "none");
  }
  if (const std::size_t rows = count(Kind::of_another_writer); rows > 0)
    text += fmt::format(
        "  {} more rows are left alone, because they belong to another application or their keys are in two "
        "partitions\n",
        rows);
  if (const std::size_t rows = count(Kind::undated); rows > 0) {
    text += fmt::format(
        "  {} more rows are left alone, because their event times were not recorded. A reset with "
        "--sole-writer deletes those that have vanished\n",
        rows);
  }
  if (const std::size_t rows = count(Kind::of_unknown_writer); rows > 0) {
    text += fmt::format(
        "  {} more rows are left alone, because another program or an earlier release has written them. If only this "
        "application writes there, add --sole-writer\n",
        rows);
  }
  return text;
}

void Difference::apply(KeyedOutput& output) {
  CorrectionBatches batches(output);
  compare([&](Kind kind, RowCorrection correction) {
    if (kind <= Kind::deleted) batches.add(std::move(correction));
  });
  batches.flush();
}

}  // namespace millrace::detail
