#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <millrace/dsl/topology.hpp>

/// The record of a job with all the patterns, whose id decides what becomes of it.
struct Ticket {
  std::int64_t id = 0;
  /// Tickets of one key with the same one are copies.
  std::int64_t serial = 0;

  [[nodiscard]] bool is_filtered() const { return id % 13 == 1; }
  [[nodiscard]] bool makes_it_throw() const { return id % 17 == 2; }
  [[nodiscard]] bool is_refused() const { return id % 19 == 3; }
  /// How many of its calls fail before one succeeds. There are three attempts.
  [[nodiscard]] int failures() const { return id % 5 == 0 ? static_cast<int>(id / 5 % 4) : 0; }
};
BOOST_HANA_ADAPT_STRUCT(Ticket, id, serial);

inline constexpr millrace::Duration ticket_retention{3000};
inline constexpr millrace::Duration ticket_window{1000};

/// Filters, de-duplicates, throws, has an effect that calls `mail` with an id and its idempotency key, and lists the
/// ids in windows. It writes the topics PREFIXtickets and PREFIXlate-tickets. Run it with dead letters.
inline void handle_tickets(const millrace::Stream<std::string, Ticket>& tickets, const std::string& prefix,
                           const std::function<void(std::int64_t, const std::string&)>& mail) {
  namespace mr = millrace;
  const auto add = [](std::vector<std::int64_t>& ids, const Ticket& ticket) { ids.push_back(ticket.id); };
  const auto call = [mail](const Ticket& ticket, const mr::Attempt& attempt) {
    if (ticket.is_refused()) throw mr::PermanentFailure("refused");
    if (attempt.number <= ticket.failures()) throw std::runtime_error("no answer");
    mail(ticket.id, attempt.idempotency_key);
  };
  const auto fresh =
      tickets.filter([](const Ticket& ticket) { return !ticket.is_filtered(); })
          .deduplicate("serials", ticket_retention,
                       [](const std::string& key, const Ticket& ticket) { return std::pair(key, ticket.serial); },
                       {.same_key = true})
          .repartition("tickets");
  const auto windows = fresh.effect("mail", call, {.retries = {mr::Duration(200), mr::Duration(500)}})
                           .group_by_key()
                           .window(mr::tumbling(ticket_window));
  windows.aggregate("lists", std::vector<std::int64_t>(), add).to(prefix + "tickets");
  windows.late().to(prefix + "late-tickets");
  // It comes after the effect has stored the record, which must therefore be undone.
  fresh.peek([](const Ticket& ticket) {
    if (ticket.makes_it_throw()) throw std::runtime_error("a bug");
  });
}
