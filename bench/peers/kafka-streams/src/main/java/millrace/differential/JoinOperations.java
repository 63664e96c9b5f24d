package millrace.differential;

import static millrace.differential.Scenario.NUMBERS;
import static millrace.differential.Scenario.both;
import static millrace.differential.Scenario.referenceIn;
import static millrace.differential.Scenario.write;

import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.GlobalKTable;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.Joined;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.KeyValueMapper;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.ValueJoiner;
import org.apache.kafka.streams.state.Stores;

/** Joins of topic a, on the left, with topic b. */
final class JoinOperations {
  private static final ValueJoiner<Long, Long, String> BOTH = (left, right) -> both(left, right);

  private JoinOperations() {}

  static void addTo(Catalog catalog) {
    for (String kind : List.of("inner", "left", "outer")) {
      catalog.addWaiting(
          kind + " stream join", (scenario, builder) -> streams(kind, scenario, builder));
      catalog.add(kind + " table join", (scenario, builder) -> tables(kind, builder));
    }
    for (String kind : List.of("inner", "left")) {
      catalog.addWaiting(
          kind + " stream-table join", (scenario, builder) -> versioned(kind, scenario, builder));
      catalog.add(kind + " global join", (scenario, builder) -> global(kind, builder));
      catalog.add(kind + " foreign key join", (scenario, builder) -> foreignKey(kind, builder));
    }
  }

  private static void streams(String kind, Scenario scenario, StreamsBuilder builder) {
    KStream<String, Long> left = builder.stream("a", NUMBERS);
    KStream<String, Long> right = builder.stream("b", NUMBERS);
    JoinWindows bounds =
        JoinWindows.ofTimeDifferenceAndGrace(scenario.span(), scenario.maxDelay())
            .before(scenario.otherSpan());
    switch (kind) {
      case "inner" -> write(left.join(right, BOTH, bounds));
      case "left" -> write(left.leftJoin(right, BOTH, bounds));
      default -> write(left.outerJoin(right, BOTH, bounds));
    }
  }

  private static void tables(String kind, StreamsBuilder builder) {
    KTable<String, Long> left = builder.table("a", NUMBERS);
    KTable<String, Long> right = builder.table("b", NUMBERS);
    switch (kind) {
      case "inner" -> write(left.join(right, BOTH).toStream());
      case "left" -> write(left.leftJoin(right, BOTH).toStream());
      default -> write(left.outerJoin(right, BOTH).toStream());
    }
  }

  /** Uses RocksDB, because Kafka Streams has no other versioned store. */
  private static void versioned(String kind, Scenario scenario, StreamsBuilder builder) {
    KStream<String, Long> left = builder.stream("a", NUMBERS);
    KTable<String, Long> right =
        builder.table(
            "b",
            NUMBERS,
            Materialized.as(Stores.persistentVersionedKeyValueStore("rows", Duration.ofDays(1))));
    // Kafka Streams releases a record when stream time reaches the end of its grace period, and
    // millrace only once that time has passed. The extra millisecond aligns the two.
    Joined<String, Long, Long> grace =
        Joined.with(Serdes.String(), Serdes.Long(), Serdes.Long())
            .withGracePeriod(scenario.maxDelay().plusMillis(1));
    write(kind.equals("inner") ? left.join(right, BOTH, grace) : left.leftJoin(right, BOTH, grace));
  }

  private static void global(String kind, StreamsBuilder builder) {
    KStream<String, Long> left = builder.stream("a", NUMBERS);
    GlobalKTable<String, Long> right = builder.globalTable("b", NUMBERS);
    KeyValueMapper<String, Long, String> by = (key, n) -> referenceIn(n);
    write(kind.equals("inner") ? left.join(right, by, BOTH) : left.leftJoin(right, by, BOTH));
  }

  private static void foreignKey(String kind, StreamsBuilder builder) {
    KTable<String, Long> left = builder.table("a", NUMBERS);
    KTable<String, Long> right = builder.table("b", NUMBERS);
    Function<Long, String> by = Scenario::referenceIn;
    KTable<String, String> joined =
        kind.equals("inner") ? left.join(right, by, BOTH) : left.leftJoin(right, by, BOTH);
    write(joined.toStream());
  }
}
