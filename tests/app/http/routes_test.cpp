#include <csignal>
#include <iterator>
#include <set>
#include <sstream>

#include "app/http/fixture.hpp"
#include "support/socket.hpp"

namespace {

const mr::Json* member(const mr::Json& object, std::string_view name) {
  const auto found = std::ranges::find(object.names(), name);
  return found == object.names().end() ? nullptr : &object.elements()[found - object.names().begin()];
}

// Validates responses against docs/openapi.json. It knows only the parts of JSON Schema that the file uses.
class Contract {
 public:
  void check(const std::string& route, const http::Response& response) {
    const mr::Json* path = member(spec["paths"], route);
    REQUIRE(path != nullptr);
    const mr::Json* described = member((*path)["get.responses"], std::to_string(response.status));
    REQUIRE(described != nullptr);
    seen.insert(route);
    const std::string_view type = http::field(response.fields, "Content-Type");
    const mr::Json* content = member(resolved(*described)["content"], type.substr(0, type.find(';')));
    REQUIRE(content != nullptr);
    if (type == "application/json") check((*content)["schema"], mr::Json::parse(response.body), "");
    if (const mr::Json* headers = member(resolved(*described), "headers")) {
      for (const std::string& name : headers->names()) CHECK_FALSE(http::field(response.fields, name).empty());
    }
  }

  [[nodiscard]] const mr::Json& resolved(const mr::Json& part) const {
    const mr::Json* reference = member(part, "$ref");
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is a part of `spec`.
    if (reference == nullptr) return part;
    std::string path = reference->text().substr(2);
    std::ranges::replace(path, '/', '.');
    return spec[path];
  }

  mr::Json spec = mr::Json::parse(read_file(source_file("docs/openapi.json")));
  std::set<std::string> seen;

 private:
  void check(const mr::Json& given, const mr::Json& value, const std::string& place) const {
    CAPTURE(place);
    const mr::Json& schema = resolved(given);
    if (const mr::Json* type = member(schema, "type")) {
      constexpr std::array kinds{"null", "boolean", "integer", "string", "array", "object"};
      CHECK_THAT(type->dump(), ContainsSubstring(kinds[static_cast<std::size_t>(value.kind())]));
    }
    if (const mr::Json* choices = member(schema, "enum")) CHECK(std::ranges::count(choices->elements(), value) == 1);
    if (const mr::Json* items = member(schema, "items")) {
      for (const mr::Json& item : value.elements()) check(*items, item, place + "[]");
    }
    const mr::Json* properties = member(schema, "properties");
    if (properties == nullptr) return;
    for (const mr::Json& name : schema["required"].elements()) CHECK(member(value, name.text()) != nullptr);
    for (const std::string& name : value.names()) {
      const mr::Json* property = member(*properties, name);
      CAPTURE(name);
      CHECK((property != nullptr || member(schema, "additionalProperties") != nullptr));
      if (property != nullptr) check(*property, *member(value, name), (place + ".").append(name));
    }
  }
};

}  // namespace

TEST_CASE("The routes answer as the OpenAPI file says") {
  Shop shop;
  shop.sell("ann", "5", 10s, 0);
  shop.sell("a/b c+&", "1", 20s, 0);
  shop.sell("ann", "7", 70s, 0);
  const std::string address = shop.start().http_address();
  REQUIRE(eventually([&] { return fetch(address, "/stores/amounts/keys/7").status == 200; }));
  Contract contract;
  const auto get = [&](const std::string& route, const std::string& target, int status) {
    const http::Response response = fetch(address, target);
    CAPTURE(target, response.body);
    REQUIRE(response.status == status);
    contract.check(route, response);
    return response.body;
  };
  const auto key = [&](const std::string& rest, int status) {
    return get("/stores/{store}/keys/{key}", "/stores/" + rest, status);
  };
  const auto page = [&](const std::string& rest, int status) {
    return get("/stores/{store}", "/stores/" + rest, status);
  };

  CHECK(key("totals/keys/ann", 200) ==
        R"({"store":"totals","watermark":"2026-04-10T14:01:09.000Z","key":"ann","partition":0,"value":12})"
        "\n");
  CHECK_THAT(key("totals/keys/a%2Fb%20c+&", 200), ContainsSubstring(R"("value":1})"));
  CHECK_THAT(key("totals/keys/ann?at=2026-04-10T16:00:30+02:00", 200), ContainsSubstring(R"("value":5})"));
  const mr::Json windows = mr::Json::parse(key("minutes/keys/ann", 200))["windows"];
  REQUIRE(windows.size() == 2);
  CHECK(eventually([&] { return shop.cluster.values(shop.prefix + "minutes").size() == 2; }));
  CHECK(windows[0].dump() == shop.cluster.values(shop.prefix + "minutes").at(1));
  CHECK(windows[1].dump() ==
        R"({"key":"ann","start":"2026-04-10T14:01:00.000Z","end":"2026-04-10T14:02:00.000Z","final":false,"value":7})");
  CHECK(mr::Json::parse(key("minutes/keys/ann?from=1775829660000&to=", 200))["windows"].size() == 1);
  CHECK(mr::Json::parse(key("minutes/keys/ann?to=2026-04-10T14:01:00Z", 200))["windows"].size() == 1);

  CHECK_THAT(key("totals/keys/bob", 404), ContainsSubstring("has no key"));
  CHECK_THAT(key("totals/keys/ann?at=2026-04-10T14:00:00Z", 404), ContainsSubstring("for that time"));
  CHECK_THAT(key("total/keys/ann", 404), ContainsSubstring("are: totals, "));
  CHECK_THAT(key("totals/keys/ann?at=2026-04-09", 400), ContainsSubstring("retains its rows' versions for 1h"));
  CHECK_THAT(key("stamps/keys/ann?at=1h", 400), ContainsSubstring("retain(duration)"));
  CHECK_THAT(key("totals/keys/ann?from=1h", 400), ContainsSubstring("has none"));
  CHECK_THAT(key("minutes/keys/ann?from=noon", 400),
             ContainsSubstring("from: 'noon' is not a time") && ContainsSubstring("epoch milliseconds"));
  CHECK_THAT(key("minutes/keys/ann?form=1h", 400), ContainsSubstring("unknown parameter"));
  CHECK_THAT(key("amounts/keys/seven", 400), ContainsSubstring("whose keys are i64"));
  CHECK_THAT(key("totals/keys/100%", 400), ContainsSubstring("%25"));
  CHECK_THAT(key("totals/keys/" + std::string(5000, 'k'), 400), ContainsSubstring("4096 bytes"));

  const mr::Json first = mr::Json::parse(page("totals?prefix=a&limit=1", 200));
  CHECK(first["rows[0].key"].text() == "a/b c+&");
  const mr::Json second = mr::Json::parse(get("/stores/{store}", first["next"].text(), 200));
  CHECK(second["rows[0].key"].text() == "ann");
  CHECK(second["next"].is_null());
  CHECK(mr::Json::parse(page("amounts?after=1", 200))["rows"].size() == 2);
  CHECK(mr::Json::parse(page("minutes?prefix=an&limit=&after=", 200))["rows[0].windows"] == windows);
  for (const char* wrong :
       {"totals?limit=0", "totals?limit=1001", "totals?limit=x", "amounts?prefix=1", "totals?cursor=!"})
    page(wrong, 400);
  page("nothing", 404);

  CHECK(mr::Json::parse(get("/stores", "/stores", 200))["stores"].size() == 4);
  for (const char* route : {"/", "/healthz", "/readyz", "/metrics", "/overview"}) get(route, route, 200);
  get("/peer/1/status", "/peer/1/status?app=" + shop.prefix + "app", 200);
  get("/peer/1/read", "/peer/1/read?q=1&app=" + shop.prefix + "app", 400);
  CHECK_THAT(get("/peer/1/read", "/peer/1/read?app=other", 503), ContainsSubstring("another application"));

  // The error for an unknown route lists all routes, and the error for an unknown parameter lists the route's
  // parameters.
  const auto words_after = [](const std::string& text, const std::string& lead) {
    std::istringstream rest(text.substr(text.find(lead) + lead.size()));
    std::set<std::string> words;
    for (std::string word; rest >> word;) words.insert(word.substr(0, word.find(',')));
    return words;
  };
  const std::span<const std::string> paths = contract.spec["paths"].names();
  CHECK(contract.seen == std::set(paths.begin(), paths.end()));
  CHECK(contract.seen == words_after(fetch_json(address, "/nothing")["error"].text(), "are:"));
  for (const auto& [route, target] :
       {std::pair("/stores/{store}", "/stores/totals?x"), {"/stores/{store}/keys/{key}", "/stores/totals/keys/a?x"}}) {
    std::set<std::string> described;
    for (const mr::Json& each : (*member(contract.spec["paths"], route))["get.parameters"].elements()) {
      if (contract.resolved(each)["in"].text() == "query") described.insert(contract.resolved(each)["name"].text());
    }
    CHECK(described == words_after(fetch_json(address, target)["error"].text(), "takes:"));
  }

  const http::Response foreign = fetch(address, "/stores", {{"Host", "rebound.example:8080"}});
  CHECK(foreign.status == 403);
  contract.check("/stores", foreign);
  for (const char* host : {"localhost", "LOCALHOST:1", "[::1]:8080", "127.0.0.2"})
    CHECK(fetch(address, "/stores", {{"Host", host}}).status == 200);
  for (const char* host : {"127.0.0.1.example", "localhost.example", ""})
    CHECK(fetch(address, "/stores", {{"Host", host}}).status == 403);
  for (const char* method : {"POST", "PUT", "DELETE"})
    CHECK(http::Client().send(http::Address::parse(address), {method, "/stores/totals/keys/ann"}, 10s).status == 405);
}

TEST_CASE("With a token, only health checks go without it, and workers use it among themselves") {
  Shop shop;
  const mr::detail::TemporaryDirectory secrets;
  const std::string file = secrets.path() / "token";
  write_file(file, "s3cret\r\n");
  for (std::int32_t partition = 0; partition < Shop::partitions; ++partition)
    shop.sell("c" + std::to_string(partition), "1", 0s, partition);
  const std::string address = shop.start({"--http-token-file", file}).http_address();
  shop.start({"--http-token-file", file});

  Contract contract;
  for (const std::string& route : contract.spec["paths"].names()) {
    CAPTURE(route);
    const http::Response response = fetch(address, route);
    contract.check(route, response);
    CHECK((response.status == 401) == (member((*member(contract.spec["paths"], route))["get"], "security") == nullptr));
  }
  for (const char* wrong : {"Bearer s3cre", "Bearer s3crets3cret", "Bearer", "s3cret", "Basic !"})
    CHECK(fetch(address, "/stores", {{"Authorization", wrong}}).status == 401);
  CHECK(fetch(address, "/stores", {{"Authorization", "Basic YW55OnMzY3JldA=="}}).status == 200);
  CHECK(eventually([&] {
    const auto get = [&](const char* target) {
      return mr::Json::parse(fetch(address, target, {{"Authorization", "bearer s3cret"}}).body);
    };
    const mr::Json all = get("/overview");
    return all["workers"].size() == 2 && all["workers[1].tasks"].size() > 0 &&
           get("/stores/totals")["rows"].size() == 4;
  }));
}

TEST_CASE("A worker listens only when told to, and beyond loopback only with a token") {
  Shop shop;
  const Outcome open = run(shop.command("0.0.0.0:0"));
  CHECK(open.status == 2);
  CHECK_THAT(open.err, ContainsSubstring("add --http-token-file"));
  CHECK_THAT(run(shop.command("127.0.0.1:0") + Lines{"--http-token-file", "/dev/null"}).err,
             ContainsSubstring("/dev/null"));
  const int port = free_port();
  const Socket taken = Socket::listen(port);
  CHECK_THAT(run(shop.command(loopback(port))).err, ContainsSubstring("cannot listen at " + loopback(port)));

  const auto listens = [](const Lines& command) {
    Process worker(command);
    REQUIRE(worker.says("is running as worker"));
    std::set<std::string> own;
    for (const auto& file : std::filesystem::directory_iterator("/proc/" + std::to_string(worker.pid()) + "/fd")) {
      std::error_code closed;
      own.insert(std::filesystem::read_symlink(file, closed));
    }
    const bool found = std::ranges::any_of(split_lines(read_file("/proc/net/tcp")), [&](const std::string& line) {
      std::istringstream columns(line);
      const Lines column{std::istream_iterator<std::string>(columns), {}};
      return column.at(3) == "0A" && own.contains("socket:[" + column.at(9) + "]");
    });
    CHECK(worker.stop(SIGTERM) == 0);
    return found;
  };
  Lines command = shop.command("127.0.0.1:0");
  CHECK(listens(command));
  const auto flag = std::ranges::find(command, "--http");
  command.erase(flag, flag + 2);
  CHECK_FALSE(listens(command));
}

TEST_CASE("A log in JSON has an object on every line, its summary and its last error too") {
  Shop shop;
  shop.sell("ann", "not \"a\" number\n", 0s);
  const Lines json{"--log-format", "json"};
  Process worker(shop.command("127.0.0.1:0") + json);
  REQUIRE(worker.says("skipped bad record"));
  CHECK(worker.stop(SIGTERM) == 0);
  std::set<std::string> levels;
  for (const std::string& line : split_lines(worker.err() + run(shop.command("0.0.0.0:0") + json).err)) {
    const mr::Json entry = mr::Json::parse(line);
    CHECK_NOTHROW(mr::TextRules().time(entry["time"]));
    CHECK_FALSE(entry["message"].as_string().empty());
    levels.insert(entry["level"].text());
  }
  CHECK(levels == std::set<std::string>{"info", "warning", "error"});
  CHECK_THAT(worker.err(), ContainsSubstring(R"("message":"read 1, written 0)"));
}
