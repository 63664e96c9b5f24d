package millrace.differential;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.apache.kafka.streams.StreamsBuilder;

/** The topologies, by the names of their counterparts in millrace. */
final class Catalog {
  /** An operation that {@code waits} holds its results back until stream time passes them. */
  record Operation(BiConsumer<Scenario, StreamsBuilder> build, boolean waits) {}

  private final Map<String, Operation> operations = new HashMap<>();

  Catalog() {
    StreamOperations.addTo(this);
    TableOperations.addTo(this);
    WindowOperations.addTo(this);
    JoinOperations.addTo(this);
  }

  void add(String name, BiConsumer<Scenario, StreamsBuilder> build) {
    operations.put(name, new Operation(build, false));
  }

  void addWaiting(String name, BiConsumer<Scenario, StreamsBuilder> build) {
    operations.put(name, new Operation(build, true));
  }

  Operation named(String name) {
    return Objects.requireNonNull(operations.get(name), "there is no operation '" + name + "'");
  }
}
