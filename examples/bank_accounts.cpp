// Computes each account's balance from its events, and answers questions about the balance at an earlier time.
#include <millrace/millrace.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;

struct AccountOpened {
  std::string owner;
};
BOOST_HANA_ADAPT_STRUCT(AccountOpened, owner);

// Version 1 of this event gave the amount in whole euros.
struct DepositedV1 {
  std::int32_t euros = 0;
};
BOOST_HANA_ADAPT_STRUCT(DepositedV1, euros);

struct Deposited {
  std::int64_t cents = 0;
};
BOOST_HANA_ADAPT_STRUCT(Deposited, cents);

template <>
inline constexpr auto mr::upcasters<Deposited> =
    std::tuple{mr::from_version<1>([](const DepositedV1& old) { return Deposited{std::int64_t{100} * old.euros}; })};

struct Withdrawn {
  std::int64_t cents = 0;
};
BOOST_HANA_ADAPT_STRUCT(Withdrawn, cents);

using AccountEvent = mr::Event<std::variant<AccountOpened, Deposited, Withdrawn>>;

std::string account_of(const AccountEvent& event) {
  if (event.aggregate_id.empty()) throw mr::BadRecord("the event names no account");
  return event.aggregate_id;
}

struct Account {
  std::string owner;
  std::int64_t cents = 0;

  void apply(const AccountOpened& opened) { owner = opened.owner; }
  void apply(const Deposited& deposit) { cents += deposit.cents; }
  void apply(const Withdrawn& withdrawal) { cents -= withdrawal.cents; }
};
BOOST_HANA_ADAPT_STRUCT(Account, owner, cents);

struct Question {
  std::string account;
  mr::Time as_of;
  mr::Time asked_at;
};
BOOST_HANA_ADAPT_STRUCT(Question, account, as_of, asked_at);

struct Answer {
  Question question;
  mr::AsOf<Account> account;
};
BOOST_HANA_ADAPT_STRUCT(Answer, question, account);

// NOLINTNEXTLINE(bugprone-exception-escape): the lambdas run within mr::main, which catches what they throw
int main(int argc, char** argv) {
  std::string prefix;

  const auto build = [&](mr::Topology& topology) {
    // The producers must keep each account's events in one partition. They do if the account is the Kafka key.
    const auto events = topology.stream<AccountEvent>(
        prefix + "account-events",
        {.max_delay = 1s, .idle_timeout = 1s, .key = account_of, .partitioned_by_key = true});
    const auto accounts = events.event_sourced("accounts", Account(), [](Account& account, const AccountEvent& event) {
      std::visit([&](const auto& data) { account.apply(data); }, event.data);
    });
    accounts.retain(24h * 90).to(prefix + "balances");
    topology
        .stream<Question>(prefix + "balance-questions",
                          {.max_delay = 1s, .idle_timeout = 1s, .time = &Question::asked_at, .key = &Question::account})
        .join_as_of(
            "history", accounts, 24h * 90, &Question::as_of,
            [](const Question& question, const mr::AsOf<Account>& account) { return Answer{question, account}; })
        .to(prefix + "balance-answers");
  };
  return mr::main({.about = "Keeps the balances of bank accounts, with 90 days of history",
                   .flags = {{"--prefix", &prefix, "What the names of its topics start with"}},
                   .build = build},
                  argc, argv);
}
