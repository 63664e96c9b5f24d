package millrace.differential;

import static millrace.differential.Scenario.NUMBERS;
import static org.apache.kafka.streams.kstream.Suppressed.BufferConfig.unbounded;

import java.time.Duration;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.SlidingWindows;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Window;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;

/** The final sums of windows, as START|SUM. */
final class WindowOperations {
  private WindowOperations() {}

  static void addTo(Catalog catalog) {
    catalog.addWaiting(
        "tumbling windows", (scenario, builder) -> tumble(scenario, builder.stream("a", NUMBERS)));
    catalog.addWaiting(
        "tumbling windows after a filter",
        (scenario, builder) ->
            tumble(scenario, builder.stream("a", NUMBERS).filter((key, n) -> n > 0)));
    catalog.addWaiting(
        "tumbling windows after a merge",
        (scenario, builder) ->
            tumble(scenario, builder.stream("a", NUMBERS).merge(builder.stream("b", NUMBERS))));
    catalog.addWaiting("tumbling windows with their own times", WindowOperations::undated);
    catalog.addWaiting("hopping windows", WindowOperations::hop);
    catalog.addWaiting("session windows", WindowOperations::sessions);
    catalog.addWaiting("sliding windows", WindowOperations::slide);
  }

  /** With the default retention, an in-memory store may drop a window before it is emitted. */
  private static <S extends StateStore> Materialized<String, Long, S> store() {
    return Materialized.<String, Long, S>with(Serdes.String(), Serdes.Long())
        .withRetention(Duration.ofDays(1));
  }

  private static TimeWindows tumbling(Scenario scenario) {
    return TimeWindows.ofSizeAndGrace(scenario.span(), scenario.grace());
  }

  private static KTable<Windowed<String>, Long> sums(KStream<String, Long> in, TimeWindows by) {
    return in.groupByKey()
        .windowedBy(by)
        .reduce(Long::sum, store())
        .suppress(Suppressed.untilWindowCloses(unbounded()));
  }

  private static void tumble(Scenario scenario, KStream<String, Long> in) {
    write(sums(in, tumbling(scenario)), 1);
  }

  private static void undated(Scenario scenario, StreamsBuilder builder) {
    Scenario.write(
        sums(builder.stream("a", NUMBERS), tumbling(scenario))
            .toStream()
            .map((key, sum) -> KeyValue.pair(key.key(), Scenario.both(key.window().start(), sum))));
  }

  private static void hop(Scenario scenario, StreamsBuilder builder) {
    TimeWindows windows =
        TimeWindows.ofSizeAndGrace(scenario.span().multipliedBy(2).plusMillis(3), scenario.grace())
            .advanceBy(scenario.span());
    write(sums(builder.stream("a", NUMBERS), windows), 1);
  }

  private static void sessions(Scenario scenario, StreamsBuilder builder) {
    write(
        builder.stream("a", NUMBERS)
            .groupByKey()
            .windowedBy(SessionWindows.ofInactivityGapAndGrace(scenario.span(), scenario.grace()))
            .emitStrategy(EmitStrategy.onWindowClose())
            .reduce(Long::sum, store()),
        0);
  }

  private static void slide(Scenario scenario, StreamsBuilder builder) {
    write(
        builder.stream("a", NUMBERS)
            .groupByKey()
            .windowedBy(SlidingWindows.ofTimeDifferenceAndGrace(scenario.span(), scenario.grace()))
            .emitStrategy(EmitStrategy.onWindowClose())
            .reduce(Long::sum, store()),
        0);
  }

  private static void write(KTable<Windowed<String>, Long> sums, long beforeEnd) {
    Scenario.write(sums.toStream().process(() -> new Dater(beforeEnd)));
  }

  /** Dates each result by its window's end, as millrace does, so that ends are compared too. */
  private static final class Dater
      extends ContextualProcessor<Windowed<String>, Long, String, String> {
    private final long beforeEnd;

    Dater(long beforeEnd) {
      this.beforeEnd = beforeEnd;
    }

    @Override
    public void process(Record<Windowed<String>, Long> result) {
      Window window = result.key().window();
      String value = Scenario.both(window.start(), result.value());
      context().forward(new Record<>(result.key().key(), value, window.end() - beforeEnd));
    }
  }
}
