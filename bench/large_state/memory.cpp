#include "memory.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <unistd.h>

#include "application.hpp"
#include "targets.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;
constexpr double mebibyte = 1 << 20;

double mebibytes(std::integral auto bytes) { return static_cast<double>(bytes) / mebibyte; }

// The worker creates and deletes files during the count, so errors are ignored.
double directory_mebibytes(const std::filesystem::path& directory) {
  std::uintmax_t sum = 0;
  std::error_code gone;
  for (std::filesystem::recursive_directory_iterator file(directory, gone), end; file != end; file.increment(gone)) {
    if (const std::uintmax_t size = file->file_size(gone); !gone) sum += size;
  }
  return mebibytes(sum);
}

class MemoryTrial {
 public:
  MemoryTrial(const Setup& setup, const MemoryOptions& options) : setup_(setup), options_(options) {}

  void large_state() {
    const auto keys =
        static_cast<std::size_t>(options_.state_ratio * budget() * mebibyte / static_cast<double>(options_.key_bytes));
    Application app = make_application("large", {.customers = keys, .id_bytes = options_.key_bytes});
    report_ += fmt::format("\n{} keys of {} bytes, {:.0f} MiB in all, in one window.\n\n", keys, options_.key_bytes,
                           mebibytes(keys * options_.key_bytes));
    report_ += fmt::format(row, "Phase", "Seconds", "Peak resident MiB", "State directory MiB") + rule();

    // The worker starts far behind, so that its queues fill too.
    for (std::size_t customer = 0; customer < keys; ++customer) app.order(customer);
    Process* worker = &app.start();
    phase("filling", app, *worker, [&] { return app.lag() == 0; });
    app.stop(*worker);

    std::filesystem::remove_all(app.state_directory());
    // One customer in 101 orders again, which takes a lookup on disk. A prime step reaches every partition.
    for (std::size_t customer = 0; customer < keys; customer += 101) app.order(customer);
    worker = &app.start();
    phase("restoring", app, *worker, [&] { return app.lag() == 0; });
    app.close_windows();
    phase("then closing the window", app, *worker, [&] { return app.model().outstanding() == 0; });
    app.finish();
  }

  void endless_keys() {
    const std::size_t keys = options_.windows * options_.keys_per_window;
    Application app =
        make_application("endless", {.customers = keys, .customers_per_window = options_.keys_per_window});
    for (std::size_t customer = 0; customer < keys; ++customer) app.order(customer);
    app.close_windows();

    struct Third {
      double seconds = 0;
      double resident = 0;
      double disk = 0;
    };
    std::array<Third, 3> thirds{};
    const Process& worker = app.start();
    auto sampled = Clock::now();
    app.await("its last result", [&] {
      app.read_results();
      const auto done = keys - static_cast<std::size_t>(app.model().outstanding());
      if (done < keys && Clock::now() - sampled < 100ms) return false;
      Third& third = thirds.at(std::min(done, keys - 1) * thirds.size() / keys);
      third.seconds += Seconds(Clock::now() - sampled).count();
      sampled = Clock::now();
      third.resident = std::max(third.resident, mebibytes(worker.resident_bytes()));
      third.disk = std::max(third.disk, directory_mebibytes(app.state_directory()));
      return done == keys;
    });
    targets_.within_memory("endless keys", mebibytes(worker.peak_bytes()), budget());
    app.finish();

    report_ += fmt::format("\n{} windows, each of {} new keys.\n\n", options_.windows, options_.keys_per_window);
    report_ += fmt::format(row, "Third of the results", "Seconds", "Peak resident MiB", "Peak directory MiB") + rule();
    for (int number = 0; const Third& third : thirds) {
      add_row(fmt::to_string(++number), third.seconds, third.resident, third.disk);
    }
    targets_.at_most("endless keys: resident, last third / middle third", thirds[2].resident / thirds[1].resident, 1.1);
    targets_.at_most("endless keys: disk, last third / middle third", thirds[2].disk / thirds[1].disk, 1.2);
  }

  [[nodiscard]] std::string report() const {
    return fmt::format("--memory {}MiB, {} partitions, {} thread(s).\n", options_.budget_mib, options_.input_partitions,
                       options_.threads) +
           report_ + targets_.table();
  }

 private:
  static constexpr std::string_view row = "| {:<23} | {:>7} | {:>17} | {:>19} |\n";
  static std::string rule() { return fmt::format("|{0:-<25}|{0:-<8}:|{0:-<18}:|{0:-<20}:|\n", ""); }

  [[nodiscard]] double budget() const { return static_cast<double>(options_.budget_mib); }

  [[nodiscard]] Application make_application(std::string_view part, OrderModel::Shape shape) const {
    fmt::print(stderr, "Producing {} orders ...\n", shape.customers);
    return {setup_,
            fmt::format("memory-{}-{}", getpid(), part),
            {setup_.programs / "yardstick", "run", "--custom-partitioner", "--job", "keyed", "--memory",
             fmt::format("{}MiB", options_.budget_mib), "--threads", fmt::to_string(options_.threads)},
            options_.input_partitions,
            shape};
  }

  void add_row(const std::string& name, double seconds, double resident, double disk) {
    const auto whole = [](double figure) { return fmt::format("{:.0f}", figure); };
    report_ += fmt::format(row, name, whole(seconds), whole(resident), whole(disk));
  }

  void phase(const std::string& name, Application& app, const Process& worker, const std::function<bool()>& done) {
    fmt::print(stderr, "{} ... ", name);
    const auto began = Clock::now();
    app.await("the end of " + name, [&] {
      app.read_results();
      return done();
    });
    const double peak = mebibytes(worker.peak_bytes());
    const double seconds = Seconds(Clock::now() - began).count();
    fmt::print(stderr, "{:.0f} s, {:.0f} MiB\n", seconds, peak);
    add_row(name, seconds, peak, directory_mebibytes(app.state_directory()));
    targets_.within_memory(name, peak, budget());
  }

  const Setup& setup_;
  const MemoryOptions& options_;
  std::string report_;
  Targets targets_;
};

}  // namespace

std::string measure_memory(const Setup& setup, const MemoryOptions& options) {
  MemoryTrial trial(setup, options);
  if (std::ranges::count(options.parts, "large") > 0) trial.large_state();
  if (std::ranges::count(options.parts, "endless") > 0) trial.endless_keys();
  return trial.report();
}

}  // namespace compare
