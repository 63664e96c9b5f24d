#include "joins.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "join_application.hpp"
#include "targets.hpp"

namespace compare {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
constexpr double mebibyte = 1 << 20;

class JoinTrial {
 public:
  JoinTrial(const Setup& setup, const JoinOptions& options) : setup_(setup), options_(options) {}

  void measure(const std::string& part) {
    const auto cost_of = [&](std::size_t divisor) {
      return part == "large" ? large_state(divisor) : one_key(part, options_.rows / divisor);
    };
    const double quarter = cost_of(4);
    targets_.at_most(part + ": CPU for each record, whole / quarter", cost_of(1) / quarter, 1.5);
  }

  [[nodiscard]] std::string report() const {
    return fmt::format("--memory {}MiB, {} partitions, one thread.\n\n", options_.budget_mib, partitions) +
           fmt::format(row, "Part", "Left rows", "Phase", "In and out", "Seconds", "CPU seconds", "Peak MiB") +
           fmt::format("|{0:-<13}|{0:-<10}:|{0:-<10}|{0:-<11}:|{0:-<8}:|{0:-<12}:|{0:-<9}:|\n", "") + rows_ +
           targets_.table();
  }

 private:
  static constexpr std::string_view row = "| {:<11} | {:>9} | {:<8} | {:>10} | {:>7} | {:>11} | {:>8} |\n";

  // Stores left records that each have their own key. Half of them then find a match, and the rest expire unmatched.
  double large_state(std::size_t divisor) {
    constexpr std::size_t value_bytes = 1024;
    const auto lefts = static_cast<std::size_t>(options_.state_ratio * budget() * mebibyte) / value_bytes / divisor;
    JoinApplication app = start("large", "streams", {.lefts = lefts, .value_bytes = value_bytes});
    const auto pair = [&](std::size_t left) {
      app.write_right(app.key_of_left(left), app.partition_of_left(left), 1);
      app.expect(left, 1);
    };
    // Each partition's last record is matched at once. Its result shows that the records before it have been stored.
    const std::size_t others = lefts - partitions;
    const auto is_paired = [](std::size_t left) { return left / partitions % 2 == 0; };

    phase("storing", app, [&] {
      for (std::size_t left = 0; left < lefts; ++left) app.write_left(left);
      for (std::size_t left = others; left < lefts; ++left) pair(left);
    });
    phase("pairing", app, [&] {
      for (std::size_t left = 0; left < others; ++left) {
        if (is_paired(left)) pair(left);
      }
    });
    phase("expiring", app, [&] {
      for (std::size_t left = 0; left < others; ++left) {
        if (!is_paired(left)) app.expect(left, 0);
      }
      app.close();
    });
    return finish(app);
  }

  // Each left record first joins the only right record. Each further right record then joins all the left records.
  double one_key(const std::string& part, std::size_t lefts) {
    const bool streams = part == "hot-key";
    JoinApplication app =
        start(part, streams ? "streams" : part, {.lefts = lefts, .value_bytes = 100, .one_key = streams});
    // Once this result has arrived, the right record is stored, and later results no longer depend on timing.
    app.write_right(JoinApplication::shared_key, 0, 1);
    app.write_left(0);
    app.expect(0, 1);
    app.await_results();

    phase("storing", app, [&] {
      for (std::size_t left = 1; left < lefts; ++left) {
        app.write_left(left);
        app.expect(left, 1);
      }
    });
    phase(streams ? "pairing" : "changing", app, [&] {
      for (int digit = 2; digit <= (streams ? 4 : 2); ++digit) {
        app.write_right(JoinApplication::shared_key, 0, digit);
        for (std::size_t left = 0; left < lefts; ++left) app.expect(left, digit);
      }
    });
    return finish(app);
  }

  [[nodiscard]] double budget() const { return static_cast<double>(options_.budget_mib); }
  static double peak_of(const JoinApplication& app) {
    return static_cast<double>(app.worker().peak_bytes()) / mebibyte;
  }

  JoinApplication start(const std::string& part, const std::string& job, JoinApplication::Shape shape) {
    part_ = part;
    lefts_ = shape.lefts;
    return {setup_,
            fmt::format("joins-{}-{}", getpid(), ++runs_),
            {"--job", job, "--memory", fmt::format("{}MiB", options_.budget_mib)},
            shape};
  }

  void phase(std::string_view name, JoinApplication& app, const std::function<void()>& write) {
    fmt::print(stderr, "{}, {} left rows: {} ... ", part_, lefts_, name);
    const auto began = Clock::now();
    const auto cpu_before = app.worker().cpu_time();
    const std::int64_t records_before = app.records();
    write();
    app.await_results();
    const auto tenths = [](Seconds time) { return fmt::format("{:.1f}", time.count()); };
    const auto seconds = tenths(Clock::now() - began);
    const auto cpu = tenths(app.worker().cpu_time() - cpu_before);
    const auto peak = fmt::format("{:.0f}", peak_of(app));
    fmt::print(stderr, "{} s, {} s of CPU, {} MiB\n", seconds, cpu, peak);
    rows_ += fmt::format(row, part_, lefts_, name, app.records() - records_before, seconds, cpu, peak);
  }

  // Returns the CPU time per record, counting both input and output records.
  double finish(JoinApplication& app) {
    targets_.within_memory(fmt::format("{}, {} rows", part_, lefts_), peak_of(app), budget());
    const double cost = Seconds(app.worker().cpu_time()).count() / static_cast<double>(app.records());
    app.finish();
    return cost;
  }

  const Setup& setup_;
  const JoinOptions& options_;
  int runs_ = 0;
  /// These two describe the current run.
  std::string part_;
  std::size_t lefts_ = 0;
  std::string rows_;
  Targets targets_;
};

}  // namespace

std::string measure_joins(const Setup& setup, const JoinOptions& options) {
  JoinTrial trial(setup, options);
  for (const std::string& part : options.parts) trial.measure(part);
  return trial.report();
}

}  // namespace compare
