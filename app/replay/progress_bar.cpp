#include <millrace/app/replay/progress_bar.hpp>

#include <algorithm>
#include <cstdio>

#include <fmt/format.h>
#include <indicators/progress_bar.hpp>

namespace millrace::detail {

namespace option = indicators::option;

ProgressBar::ProgressBar()
    : bar_(std::make_unique<indicators::ProgressBar>(option::BarWidth{30}, option::Stream{std::cerr})) {}

ProgressBar::~ProgressBar() { std::fputs("\r\033[K", stderr); }

void ProgressBar::show(std::optional<double> share, std::uint64_t records) {
  bar_->set_option(option::ShowPercentage{share.has_value()});
  bar_->set_option(option::PostfixText{fmt::format("{} read", records)});
  // At 100 the bar would end its line, though windows have yet to close.
  bar_->set_progress(std::min<std::size_t>(99, static_cast<std::size_t>(share.value_or(0) * 100)));
}

}  // namespace millrace::detail
