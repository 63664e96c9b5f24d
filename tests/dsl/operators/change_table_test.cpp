#include <catch2/generators/catch_generators.hpp>

#include "support/driving.hpp"

struct Post {
  int id = 0;
  Text slug;
  int rank = 0;
  Text body;
};
BOOST_HANA_ADAPT_STRUCT(Post, id, slug, rank, body);

namespace {

const Text unchanged = "__debezium_unavailable_value";

Text post_change(const char* op, int id, const Text& slug, int rank, const Text& body) {
  const mr::Json row = mr::Json::object({{"id", id}, {"slug", slug}, {"rank", rank}, {"body", body}});
  const mr::Json source = mr::Json::object({{"connector", "postgresql"}, {"ts_ms", 1}});
  return mr::Json::object({{"op", op}, {*op == 'd' ? "before" : "after", row}, {"source", source}}).dump();
}

Text post_key(int id) { return mr::Json::object({{"id", id}}).dump(); }

void put_post(mr::TestDriver& driver, int id, const Text& slug, int rank, const Text& body) {
  driver.pipe_bytes("in", post_key(id), post_change("u", id, slug, rank, body));
}

// Pipes in a delete as PostgreSQL's connector writes it by default.
void delete_post(mr::TestDriver& driver, int id) {
  driver.pipe_bytes("in", post_key(id), post_change("d", id, "", 0, ""));
  driver.pipe_bytes("in", post_key(id), std::nullopt);
}

template <class K>
mr::Topology bodies_by(const mr::ChangeTableOptions<Post, K>& options) {
  mr::Topology topology;
  topology.change_table<Post, K>("in", options).map_values(&Post::body).to("out");
  return topology;
}

using BodyByNumber = std::map<int, Text>;

}  // namespace

TEST_CASE("A change table keeps a large value that an update has not changed") {
  mr::ChangeTableOptions<Post, int> options;
  if (GENERATE(false, true)) options.key = &Post::id;
  mr::TestDriver driver(bodies_by(options));
  put_post(driver, 1, "a", 1, "a long text");
  put_post(driver, 1, "a", 2, unchanged);
  driver.restart();
  put_post(driver, 1, "a", 3, unchanged);
  CHECK(driver.table<Text, int>("out") == BodyByNumber{{1, "a long text"}});
  delete_post(driver, 1);
  CHECK(driver.table<Text, int>("out").empty());
  put_post(driver, 1, "a", 4, unchanged);
  CHECK_THROWS_WITH(driver.end_input(), ContainsSubstring("no earlier version") && ContainsSubstring("\"body\""));
}

TEST_CASE("A change table of JSON rows keeps such a value too") {
  mr::Topology topology;
  topology.change_table<mr::Json, int>("in").to("out");
  mr::TestDriver driver(topology);
  put_post(driver, 1, "a", 1, "a long text");
  put_post(driver, 1, "a", 2, unchanged);
  CHECK(driver.table<mr::Json, int>("out").at(1).dump() == R"({"id":1,"slug":"a","rank":2,"body":"a long text"})");
}

TEST_CASE("A change table that is promised whole rows has no store, and refuses a placeholder") {
  const mr::Topology topology = bodies_by<int>({.key = &Post::id, .whole_rows = true});
  CHECK(mr::detail::Plan(topology.graph(), {.app_id = "app"}).subtopologies().front().stores.empty());
  mr::TestDriver driver(topology);
  put_post(driver, 1, "a", 1, "one");
  put_post(driver, 2, "b", 1, "two");
  delete_post(driver, 1);
  CHECK(driver.table<Text, int>("out") == BodyByNumber{{2, "two"}});
  put_post(driver, 2, "b", 2, unchanged);
  CHECK_THROWS_WITH(driver.end_input(), ContainsSubstring("whole_rows"));
}

TEST_CASE("A change table by another column than the primary key follows each row") {
  mr::TestDriver driver(bodies_by<Text>({.key = &Post::slug}));
  put_post(driver, 1, "a", 1, "one");
  put_post(driver, 2, "1", 1, "two");
  driver.restart();
  delete_post(driver, 1);
  CHECK(driver.table<Text>("out") == TextRows{{"1", "two"}});
  put_post(driver, 2, "b", 1, unchanged);
  CHECK(driver.table<Text>("out") == TextRows{{"b", "two"}});

  put_post(driver, 3, "c", 1, "three");
  put_post(driver, 2, "c", 1, "two");
  put_post(driver, 3, "b", 1, "three");
  CHECK(driver.table<Text>("out") == TextRows{{"b", "three"}, {"c", "two"}});
}

TEST_CASE("The delete of an unknown row passes only if its Kafka key is the table's") {
  mr::TestDriver by_rank(bodies_by<int>({.key = &Post::rank}));
  delete_post(by_rank, 5);
  CHECK(by_rank.read<Text, int>("out").empty());
  put_post(by_rank, 5, "a", 5, "one");
  put_post(by_rank, 5, "a", 6, "one");
  CHECK(by_rank.table<Text, int>("out") == BodyByNumber{{6, "one"}});

  mr::TestDriver by_id(bodies_by<int>({.key = &Post::id}));
  delete_post(by_id, 5);
  const auto deletes = by_id.read<Text, int>("out");
  CHECK((!deletes.empty() && deletes.front().key == 5 && !deletes.front().value));
}

TEST_CASE("The delete of a row that is older than the store goes by the key's columns") {
  const auto slug_and_id = [](const Post& post) { return post.slug + "/" + std::to_string(post.id); };
  mr::TestDriver driver(bodies_by<Text>({.key = slug_and_id}));
  driver.pipe_bytes("in", R"({"id":1,"slug":"a"})", post_change("d", 1, "a", 0, ""));
  driver.pipe_bytes("in", R"({"id":2,"slug":"b"})", std::nullopt);
  // Here the slug is not in the primary key, so nothing says which row it is.
  delete_post(driver, 3);
  const auto deletes = driver.read<Text>("out");
  REQUIRE(deletes.size() == 2);
  CHECK((deletes[0].key == "a/1" && !deletes[0].value && deletes[1].key == "b/2" && !deletes[1].value));
}

TEST_CASE("A delete without a Kafka key goes by the columns that were logged, or is refused") {
  mr::TestDriver by_id(bodies_by<int>({.key = &Post::id}));
  mr::TestDriver by_slug(bodies_by<Text>({.key = &Post::slug}));
  for (mr::TestDriver* driver : {&by_id, &by_slug}) {
    driver->pipe_bytes("in", std::nullopt, post_change("c", 1, "a", 1, "one"));
    driver->pipe_bytes("in", std::nullopt, post_change("d", 1, "", 0, ""));
  }
  CHECK(by_id.table<Text, int>("out").empty());
  CHECK_THROWS_WITH(by_slug.end_input(), ContainsSubstring("nothing says which row"));
}

TEST_CASE("A stream of changes goes by the Kafka key to tell whether a deleted row was logged") {
  mr::Topology topology;
  topology.stream<mr::Change<Post>>("in")
      .map([](const mr::Change<Post>& change) {
        return change.before.value().slug + std::to_string(change.unavailable.size());
      })
      .to("out");
  mr::TestDriver driver(topology);
  driver.pipe_bytes("in", R"({"id":1,"slug":"a"})", post_change("d", 1, "a", 0, ""));
  driver.pipe_bytes("in", post_key(1), post_change("d", 1, "a", 0, ""));
  const auto slugs = driver.read<Text>("out");
  CHECK((slugs.at(0).value == "a2" && slugs.at(1).value == "a0"));
}
