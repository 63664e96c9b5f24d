#include "targets.hpp"

#include <fmt/format.h>

namespace compare {
namespace {

constexpr std::string_view target_row = "| {:<52} | {:>8} | {:<12} | {:<7} |\n";

}  // namespace

void Targets::at_least(const std::string& name, double measured, double limit) {
  add(name, measured, fmt::format("at least {}", limit), measured >= limit);
}

void Targets::at_most(const std::string& name, double measured, double limit) {
  add(name, measured, fmt::format("at most {}", limit), measured <= limit);
}

void Targets::add(const std::string& name, double measured, const std::string& target, bool held) {
  rows_ += fmt::format(target_row, name, fmt::format("{:.2f}", measured), target, held ? "held" : "missed");
}

std::string Targets::table() const {
  if (rows_.empty()) return {};
  return '\n' + fmt::format(target_row, "Ratio", "Measured", "Target", "Verdict") +
         fmt::format("|{0:-<54}|{0:-<9}:|{0:-<14}|{0:-<9}|\n", "") + rows_;
}

}  // namespace compare
