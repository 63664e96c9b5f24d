#include "chaos/model.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

namespace chaos {
namespace {

constexpr std::int64_t second = 1000;
constexpr std::int64_t year = second * 3600 * 24 * 365;
constexpr std::int64_t max_delay = second;

// A payment with its offset, and with its partition's watermark just before it.
struct Record : Payment {
  std::int64_t offset = 0;
  std::int64_t watermark = 0;
};
using Records = std::vector<Record>;

struct Window {
  std::string key;
  std::int64_t start = 0;
  std::int64_t end = 0;

  auto operator<=>(const Window&) const = default;
};

struct Windows {
  std::map<Window, Records> taken;
  Records late;
};

using Key = std::string Payment::*;

Records read_in_order(const std::vector<Payment>& payments) {
  std::array<std::int64_t, partitions> offsets{};
  std::array<std::int64_t, partitions> watermarks{};
  Records records;
  for (const Payment& payment : payments) {
    std::int64_t& watermark = watermarks.at(payment.partition);
    records.push_back({payment, offsets.at(payment.partition)++, watermark});
    watermark = std::max(watermark, payment.time - max_delay);
  }
  return records;
}

Windows fixed(const Records& records, Key key, std::int64_t size, std::int64_t hop, std::int64_t lateness) {
  Windows windows;
  for (const Record& record : records) {
    bool taken = false;
    for (std::int64_t start = record.time / hop * hop; start + size > record.time; start -= hop) {
      if (start + size + lateness <= record.watermark) continue;
      windows.taken[{record.*key, start, start + size}].push_back(record);
      taken = true;
    }
    if (!taken) windows.late.push_back(record);
  }
  return windows;
}

Windows sessions(Records records, Key key, std::int64_t gap, std::int64_t lateness) {
  std::ranges::sort(records, {}, &Record::time);
  Windows windows;
  std::map<std::string, std::vector<Records>> of_key;
  for (const Record& record : records) {
    std::vector<Records>& runs = of_key[record.*key];
    if (record.time + lateness < record.watermark) {
      windows.late.push_back(record);
    } else if (runs.empty() || record.time - runs.back().back().time > gap) {
      runs.push_back({record});
    } else {
      runs.back().push_back(record);
    }
  }
  for (const auto& [name, runs] : of_key) {
    for (const Records& run : runs) windows.taken[{name, run.front().time, run.back().time}] = run;
  }
  return windows;
}

std::int64_t cents(const Records& records) {
  std::int64_t sum = 0;
  for (const Record& record : records) sum += record.cents;
  return sum;
}

std::string totals(const Records& records) { return fmt::format("[{},{}]", records.size(), cents(records)); }

std::int64_t chains(const Records& records) {
  std::int64_t sum = 0;
  for (std::int32_t partition = 0; partition < partitions; ++partition) {
    std::int64_t chain = 0;
    for (const Record& record : records) {
      if (record.partition == partition) chain = (chain * 31 + record.cents) % 1'000'000'007;
    }
    sum += chain;
  }
  return sum;
}

Output result(const char* topic, const Window& window, const auto& value) {
  return {topic, window.key + "@" + format_time(window.start),
          fmt::format(R"({{"key":"{}","start":"{}","end":"{}","final":true,"value":{}}})", window.key,
                      format_time(window.start), format_time(window.end), value)};
}

Output late(const char* topic, const Record& record, Key key) {
  return {topic, record.*key,
          fmt::format(R"({{"origin":{{"topic":"payments","partition":{},"offset":{}}},"time":"{}","watermark":"{}",)"
                      R"("value":{}}})",
                      record.partition, record.offset, format_time(record.time), format_time(record.watermark),
                      to_json(record))};
}

// The results of the SQL queries have no end, and repeat their start in its place.
void expect_queries(const Records& records, std::vector<Expected>& all) {
  std::map<std::int64_t, std::set<std::pair<std::int64_t, std::string>>> rankings;
  for (const auto& [window, taken] : fixed(records, &Payment::shop, 2 * second, 2 * second, 0).taken) {
    std::set<std::string> cards;
    for (const Record& record : taken) cards.insert(record.card);
    rankings[window.start].emplace(-cents(taken) - std::ssize(cards), window.key);
  }
  for (const auto& [start, ranking] : rankings) {
    for (int rank = 0; const auto& [negated, shop] : ranking) {
      if (++rank <= 3) all.push_back({result("sql-best-shops", {shop, start, start}, -negated)});
    }
  }

  Records large = records;
  std::erase_if(large, [](const Record& record) { return record.cents <= 990'000; });
  for (const Record& left : large) {
    for (const Record& right : large) {
      if (left.card != right.card || left.id >= right.id) continue;
      const Window name{fmt::format("{}+{}", left.id, right.id), left.time, left.time};
      all.push_back({result("sql-large-pairs", name, left.cents + right.cents)});
    }
  }
}

}  // namespace

std::vector<Expected> model(const std::vector<Payment>& payments, std::optional<std::int64_t> upgraded_at) {
  const Records records = read_in_order(payments);
  std::vector<Expected> all;
  const auto expect = [&](const char* topic, const Windows& windows, auto value_of) {
    for (const auto& [window, taken] : windows.taken) all.push_back({result(topic, window, value_of(taken))});
  };
  const auto expect_added = [&](const char* topic, const Windows& windows) {
    for (const auto& [window, taken] : windows.taken) {
      all.push_back({result(topic, window, taken.size()), window.start <= *upgraded_at});
    }
  };

  const Windows accounts = fixed(records, &Payment::account, 10 * second, 10 * second, second);
  expect("accounts", accounts, totals);
  for (const Record& record : accounts.late) all.push_back({late("late", record, &Payment::account)});
  expect("ledgers", fixed(records, &Payment::account, year, year, 0), cents);
  expect("shops", fixed(records, &Payment::shop, 20 * second, 5 * second, 2 * second), totals);

  const Windows visits = sessions(records, &Payment::card, 2 * second, second);
  expect("visits", visits, totals);
  for (const Record& record : visits.late) all.push_back({late("late-visits", record, &Payment::card)});

  const Windows seconds = fixed(records, &Payment::shop, second, second, 0);
  expect("chains", seconds, chains);
  std::map<Window, std::int64_t> rollups;
  for (const auto& [window, taken] : seconds.taken) {
    const std::int64_t start = window.start - window.start % (10 * second);
    rollups[{{window.key.back()}, start, start + 10 * second}] += chains(taken);
  }
  for (const auto& [window, sum] : rollups) all.push_back({result("rollups", window, sum)});

  expect_queries(records, all);

  if (upgraded_at) {
    expect_added("added-accounts", accounts);
    expect_added("added-shops", fixed(records, &Payment::shop, 2 * second, 2 * second, 0));
  }
  return all;
}

}  // namespace chaos
