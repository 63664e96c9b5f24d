package millrace.differential;

import static millrace.differential.Scenario.NUMBERS;
import static millrace.differential.Scenario.groupOf;
import static millrace.differential.Scenario.write;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Branched;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/** Stateless operators, and a processor. */
final class StreamOperations {
  private StreamOperations() {}

  static void addTo(Catalog catalog) {
    catalog.add("filter, map and flat_map", StreamOperations::steps);
    catalog.add("branch, merge, rekey and repartition", StreamOperations::branches);
    catalog.add("a processor with a store", StreamOperations::processor);
  }

  private static void steps(Scenario scenario, StreamsBuilder builder) {
    write(
        builder.stream("a", NUMBERS)
            .filter((key, n) -> n % 4 != 0)
            .map((key, n) -> KeyValue.pair(key + groupOf(n), n + 1))
            .flatMap((key, n) -> List.of(KeyValue.pair(key, n), KeyValue.pair(groupOf(n), -n))));
  }

  private static void branches(Scenario scenario, StreamsBuilder builder) {
    Map<String, KStream<String, Long>> branches =
        builder.stream("a", NUMBERS)
            .split(Named.as("is-"))
            .branch((key, n) -> n % 2 == 0, Branched.as("even"))
            .branch((key, n) -> n > 50, Branched.as("large"))
            .defaultBranch(Branched.as("other"));
    write(
        branches
            .get("is-even")
            .mapValues(n -> n + 1000)
            .merge(branches.get("is-large").flatMapValues(n -> List.of(n, -n)).repartition())
            .merge(branches.get("is-other").selectKey((key, n) -> groupOf(n)))
            .merge(builder.stream("b", NUMBERS)));
  }

  private static void processor(Scenario scenario, StreamsBuilder builder) {
    builder.addStateStore(
        Stores.keyValueStoreBuilder(
            Stores.inMemoryKeyValueStore("digests"), Serdes.String(), Serdes.Long()));
    write(builder.stream("a", NUMBERS).process(Digester::new, "digests"));
  }

  /** On a value that is a multiple of 5, sends the key's digest and then erases it. */
  private static final class Digester extends ContextualProcessor<String, Long, String, Long> {
    @Override
    public void process(Record<String, Long> record) {
      KeyValueStore<String, Long> digests = context().getStateStore("digests");
      long soFar = Objects.requireNonNullElse(digests.get(record.key()), 0L);
      digests.put(record.key(), Scenario.digest(soFar, record.value()));
      if (record.value() % 5 == 0) {
        context().forward(record.withValue(digests.delete(record.key())));
      }
    }
  }
}
