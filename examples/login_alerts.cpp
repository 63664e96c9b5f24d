// Raises alerts on logins: three failures and then a success, two countries within an hour, and a gateway that has gone
// silent.
#include <millrace/millrace.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;

struct Login {
  mr::Time at;
  std::string user;
  std::string country;
  std::string gateway;
  bool ok = false;

  [[nodiscard]] bool failed() const { return !ok; }
};
BOOST_HANA_ADAPT_STRUCT(Login, at, user, country, gateway, ok);

int main(int argc, char** argv) {
  mr::Topology topology;
  const auto logins = topology.stream<Login>("logins", {.max_delay = 5s, .idle_timeout = 30s, .time = &Login::at});

  const auto guessing =
      mr::Pattern<Login>("failures", &Login::failed).times(3).consecutive().next("success", &Login::ok).within(5min);
  const auto guesses = logins.group_by(&Login::user).match("guesses", guessing);
  guesses.to("guessed-passwords");
  guesses.late().to("late-logins");

  const auto is_abroad = [](const Login& login, const mr::MatchSoFar<Login>& match) {
    return login.country != match["here"].back().country;
  };
  logins.filter(&Login::ok)
      .group_by(&Login::user)
      .match("journeys", mr::Pattern<Login>("here").next("there", is_abroad).within(1h))
      .map([](const mr::Match<Login>& match) { return match["here"][0].country + " to " + match["there"][0].country; })
      .to("impossible-journeys");

  logins.group_by(&Login::gateway).silent_for("silences", 2min).map_values(&Login::at).to("silent-gateways");
  return mr::main(topology, argc, argv);
}
