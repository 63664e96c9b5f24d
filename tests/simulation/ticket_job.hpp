#pragma once

#include <fmt/format.h>

#include <millrace/engine/io/partitioner.hpp>

#include "support/ticket_judge.hpp"

/// Runs `handle_tickets` on random input.
class TicketJob final : public Job {
 public:
  explicit TicketJob(unsigned seed) : Job(seed) {
    failures.on_bad_record = mr::OnBadRecord::dead_letter;
    handle_tickets(
        topology_.stream<Ticket>(
            "in", {.max_delay = max_delay, .idle_timeout = mr::never, .custom_partitioner = "by the test"}),
        "", [this](std::int64_t id, const std::string& key) { mails_.push_back(fmt::format("{} {}", id, key)); });
  }

  [[nodiscard]] mr::detail::TopicSizes topics() const override { return {{"in", partitions}}; }

  void put_random(mr::detail::MemoryLog& log) override {
    const std::int64_t id = std::ssize(input_);
    const std::string key(1, static_cast<char>('a' + between(0, 5)));
    const std::int64_t time = 10'000 + 100 * id - between(0, one_in(8) ? 4000 : 400);
    put(log, {{id, between(0, 9)}, key, mr::detail::partition_for(key, partitions), 0, time});
  }

  void put_last(mr::detail::MemoryLog& log) override {
    // Tickets with this id are filtered out.
    for (std::int32_t partition = 0; partition < partitions; ++partition)
      put(log, {{1, 0}, "end", partition, 0, 1'000'000});
  }

  [[nodiscard]] std::string verdict(const mr::detail::MemoryLog& log, Tally& tally) const override {
    const auto values = [&](const char* topic) {
      Lines lines;
      for (const auto& record : log.records(topic)) lines.push_back(*record.value);
      return lines;
    };
    return judge_tickets(input_, "in", {values("tickets"), values("late-tickets"), values("in.dlt"), mails_}, tally);
  }

  [[nodiscard]] std::size_t effects() const override { return mails_.size(); }

 private:
  static constexpr std::int32_t partitions = 3;
  static constexpr mr::Duration max_delay{300};

  void put(mr::detail::MemoryLog& log, ReadTicket ticket) {
    std::int64_t& watermark = watermarks_.at(ticket.partition);
    ticket.offset = log.high_end({"in", ticket.partition});
    ticket.watermark = std::exchange(watermark, std::max(watermark, ticket.time - max_delay.count()));
    input_.push_back(ticket);
    log.append("in", {.key = ticket.key,
                      .value = fmt::format(R"({{"id":{},"serial":{}}})", ticket.id, ticket.serial),
                      .timestamp = mr::detail::time_at(ticket.time),
                      .partition = ticket.partition});
  }

  std::vector<ReadTicket> input_;
  std::array<std::int64_t, partitions> watermarks_{};
  Lines mails_;
};
