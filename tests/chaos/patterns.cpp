#include "chaos/patterns.hpp"

#include <fmt/format.h>

#include "support/ticket_judge.hpp"

namespace chaos {
namespace {

// Reads the input as tickets. The closing payments are left out, because their windows stay open. `closing_id` is
// lowered to the smallest of their ids.
std::vector<ReadTicket> tickets_in(Workload& workload, std::size_t& closing_id) {
  const mr::TextRules rules;
  std::vector<ReadTicket> tickets;
  std::array<std::int64_t, partitions> offsets{};
  std::array<std::int64_t, partitions> watermarks{};
  for (const Cluster::Message& message : workload.cluster.read(workload.topic("payments"))) {
    const mr::Json payment = mr::Json::parse(*message.value);
    const std::int64_t id = payment["id"].as_integer();
    if (payment["shop"].text() == "closing") {
      closing_id = std::min<std::size_t>(closing_id, id);
      continue;
    }
    const std::int64_t time = mr::detail::millis(rules.time(payment["at"]));
    std::int64_t& watermark = watermarks.at(message.partition);
    tickets.push_back({{id, payment["cents"].as_integer() % 8},
                       *message.key,
                       message.partition,
                       offsets.at(message.partition)++,
                       time,
                       std::exchange(watermark, std::max(watermark, time - 1000))});
  }
  return tickets;
}

}  // namespace

Lines pattern_flags(const std::filesystem::path& mails) { return {"--mails", mails, "--on-bad-record", "dead-letter"}; }

std::string judge_patterns(Deployment& deployment, const std::filesystem::path& mails) {
  Workload& workload = deployment.workload;
  std::size_t closing_id = SIZE_MAX;
  const std::vector<ReadTicket> input = tickets_in(workload, closing_id);
  const auto values = [&](const char* topic) { return workload.cluster.values(workload.topic(topic)); };
  std::string verdict;
  Tally tally;
  eventually([&] {
    deployment.check();
    TicketOutputs outputs{values("tickets"), values("late-tickets"), values("payments.dlt"),
                          split_lines(read_file(mails))};
    std::erase_if(outputs.mails, [&](const std::string& mail) { return std::stoull(mail) >= closing_id; });
    std::erase_if(outputs.dead_letters, [&](const std::string& dead_letter) {
      return std::stoull(mr::Json::parse(mr::Json::parse(dead_letter)["record.payload"].text())["id"].text()) >=
             closing_id;
    });
    tally.clear();
    return (verdict = judge_tickets(input, workload.topic("payments"), outputs, tally)).empty();
  });
  for (const auto& [what, count] : tally) fmt::println("{:7} {}", count, what);
  // A closing payment may still have two retries pending.
  deployment.pause(std::chrono::seconds(3));
  return verdict;
}

std::string repeat_without_effects(Deployment& deployment, const std::filesystem::path& mails) {
  Workload& workload = deployment.workload;
  const std::string fired = read_file(mails);
  const auto command = [&](const char* verb) {
    return workload.command(verb, deployment.address()) + pattern_flags(mails) + Lines{"--upgraded"};
  };
  const Outcome replayed = run(command("replay"));
  if (replayed.status != 0 || replayed.err.find("effects held back") == std::string::npos) return replayed.err;
  if (read_file(mails) != fired) return "an effect has fired in a replay";

  Outcome reset;
  const auto is_reset = [&] { return (reset = run(command("reset") + Lines{"--yes"})).status == 0; };
  if (!eventually(is_reset, std::chrono::minutes(2))) return reset.err;
  const auto windows = [&] { return workload.cluster.values(workload.topic("tickets")).size(); };
  const std::size_t before = windows();
  deployment.workers.front().start(true);
  const bool rebuilt = eventually([&] { return windows() >= 2 * before; }, std::chrono::minutes(5));
  deployment.workers.front().terminate();
  if (!rebuilt) return "results are missing after a reset";
  return read_file(mails) == fired ? "" : "an effect has fired again after a reset";
}

}  // namespace chaos
