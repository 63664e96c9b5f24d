package millrace.differential;

import static millrace.differential.Scenario.NUMBERS;
import static millrace.differential.Scenario.digest;
import static millrace.differential.Scenario.groupOf;
import static org.apache.kafka.streams.kstream.Suppressed.BufferConfig.unbounded;

import java.time.Duration;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KGroupedTable;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Suppressed;

/** Tables, and aggregates without windows. */
final class TableOperations {
  private TableOperations() {}

  static void addTo(Catalog catalog) {
    catalog.add("a table's changes", changesOf(TableOperations::doubles));
    catalog.addWaiting(
        "a table filtered, mapped, stored and limited in rate",
        changesOf(builder -> calm(doubles(builder))));
    catalog.addWaiting(
        "changes limited in rate", changesOf(builder -> calm(builder.table("a", NUMBERS))));
    catalog.add("to_table", changesOf(builder -> builder.stream("a", NUMBERS).toTable()));

    catalog.add("count", changesOf(builder -> byKey(builder, "a").count()));
    catalog.add("a count's changes", changesOf(builder -> byKey(builder, "a").count()));
    catalog.add("reduce", changesOf(builder -> byKey(builder, "a").reduce(Scenario::digest)));
    catalog.add("aggregate", changesOf(TableOperations::digests));
    catalog.add("an aggregate without a window", changesOf(TableOperations::sums));
    catalog.add("cogroup", changesOf(TableOperations::balances));

    catalog.add(
        "a regrouped table",
        changesOf(builder -> regrouped(builder).reduce(Long::sum, (sum, n) -> sum - n)));
    catalog.add(
        "a regrouped table's counts above 0",
        changesOf(builder -> regrouped(builder).count().filter((key, count) -> count > 0)));
    catalog.add("a regrouped table's squares above 0", changesOf(TableOperations::squares));
  }

  private static BiConsumer<Scenario, StreamsBuilder> changesOf(
      Function<StreamsBuilder, KTable<String, Long>> table) {
    return (scenario, builder) -> Scenario.write(table.apply(builder).toStream());
  }

  private static KTable<String, Long> doubles(StreamsBuilder builder) {
    return builder.table("a", NUMBERS).filter((key, n) -> n % 4 != 0).mapValues(n -> 2 * n);
  }

  private static KTable<String, Long> calm(KTable<String, Long> table) {
    return table.suppress(Suppressed.untilTimeLimit(Duration.ofSeconds(1), unbounded()));
  }

  private static KGroupedStream<String, Long> byKey(StreamsBuilder builder, String topic) {
    return builder.stream(topic, NUMBERS).groupByKey();
  }

  private static KTable<String, Long> digests(StreamsBuilder builder) {
    return byKey(builder, "a").aggregate(() -> 7L, (key, n, soFar) -> digest(soFar, n));
  }

  private static KTable<String, Long> sums(StreamsBuilder builder) {
    return builder.stream("a", NUMBERS).groupBy((key, n) -> groupOf(n)).reduce(Long::sum);
  }

  private static KTable<String, Long> balances(StreamsBuilder builder) {
    return byKey(builder, "a")
        .<Long>cogroup((key, n, sum) -> sum + n)
        .cogroup(byKey(builder, "b"), (key, n, sum) -> sum - 2 * n)
        .aggregate(() -> 0L);
  }

  private static KGroupedTable<String, Long> regrouped(StreamsBuilder builder) {
    return builder.table("a", NUMBERS).groupBy((key, n) -> KeyValue.pair(groupOf(n), n));
  }

  private static KTable<String, Long> squares(StreamsBuilder builder) {
    return regrouped(builder)
        .aggregate(() -> 0L, (key, n, sum) -> sum + n * n, (key, n, sum) -> sum - n * n)
        .filter((key, sum) -> sum > 0);
  }
}
