// A fuzz target for what a worker reads from an HTTP request: the headers, the path and its parameters, and the query
// of another worker.
#include <millrace/app/http/as_json.hpp>
#include <millrace/app/http/http_auth.hpp>
#include <millrace/app/http/store_routes.hpp>
#include <millrace/codec/binary/ordered.hpp>

#include "fuzz/target.hpp"
#include "support/harness.hpp"

namespace fuzz {
namespace {

using namespace mr::detail;

mr::Topology with_stores() {
  mr::Topology topology;
  const Samples all = samples(topology);
  windows(all, mr::hopping(30ms, 10ms)).count("hops").retain(1h).to("out");
  windows(all, mr::session(10ms)).count("sessions").retain(1h).to("out");
  all.group_by(&Sample::amount).count("numbers").to("out");
  all.to_table("rows").store("versions").retain(1h).to("out");
  return topology;
}

struct Served {
  Served() {
    harness.listeners = {&snapshots};
    for (const std::int64_t time : {1, 12, 50, 90, 95}) harness.put("A", time);
    harness.settle();
    queries.open(snapshots.tasks(), std::nullopt);
  }

  SnapshotRegistry snapshots;
  Harness harness{with_stores()};
  Queries queries{harness.plan(), snapshots, ""};
};

// The input is three lines: the Host header, the Authorization header, and the request target or a peer's query.
bool run_requests(std::string_view input) {
  static Served served;
  http::Request request;
  for (const char* name : {"Host", "Authorization"}) request.fields.emplace_back(name, view(take_until('\n', input)));
  const HttpAuth auth({"127.0.0.1", 80}, "worker", "secret");
  const bool admitted = !auth.check_host(request) && !auth.check_token(request);

  PeerQuery asked{};
  const bool is_peer = input.starts_with('{') && accepts([&] { asked = from_json<PeerQuery>(input); });
  bool answered = false;
  accepts<mr::Unavailable>([&] {
    accepts<BadQuery>([&] {
      if (is_peer) return void(answered = !served.queries.answer_peer(asked, Urgency::none).holdings.empty());
      const mr::detail::Target target(input);
      const bool for_key = target.matches("/stores/{store}/keys/{key}");
      if (!for_key && !target.matches("/stores/{store}")) return;
      const http::Response response = (for_key ? read_key : read_page)(served.queries, target, Urgency::none);
      answered = mr::Json::parse(response.body).is_object() && response.status == 200;
    });
  });
  return admitted && answered;
}

Seeds request_seeds() {
  Seeds seeds{"[::1]:80\nBasic dTpzZWNyZXQ=\n/stores/hops?limit=2&from=0&to=1970-01-01T01:00:00+00:00&prefix=A"};
  const std::string fields = "localhost:80\nBearer secret\n";
  for (const char* target : {"hops/keys/%41?from=10", "sessions/keys/A?to=5m", "numbers/keys/1", "numbers?after=0",
                             "versions/keys/A?at=50", "sessions?cursor=AA%3D%3D"})
    seeds.push_back(fields + "/stores/" + target);
  mr::Bytes key;
  append_ordered_text("A", key.data);
  for (const char* store : {"hops", "sessions"}) {
    seeds.push_back(fields + as_json(PeerQuery{{.store = store, .key = key, .limit = 1, .from = 0}, {0}}));
    seeds.push_back(fields + as_json(PeerQuery{{.store = store, .after = mr::Bytes{"0"}, .limit = 5}, {0, 7}}));
  }
  return seeds;
}

}  // namespace

const Target requests{"requests", run_requests, request_seeds};

}  // namespace fuzz
