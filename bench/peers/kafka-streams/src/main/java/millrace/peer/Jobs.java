package millrace.peer;

import java.time.Duration;
import millrace.common.Order;
import millrace.common.WindowResults;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;

/** The topologies of the jobs keyed, rekeyed, hopping, running and sprawling. */
final class Jobs {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  /**
   * The grace period equals the input's disorder. That is enough after the repartition too, but
   * only because the input is already partitioned by customer, so that one task feeds each
   * partition of the repartition topic.
   */
  private static final Duration GRACE = Duration.ofSeconds(1);

  private Jobs() {}

  static Topology topology(String job, String source, String sink) {
    Serde<String> text = Serdes.String();
    StreamsBuilder builder = new StreamsBuilder();
    KStream<String, byte[]> orders =
        builder.stream(source, Consumed.with(text, Serdes.ByteArray()));
    KStream<String, Long> cents =
        job.equals("rekeyed")
            ? orders.map((key, json) -> centsByCustomer(Order.parse(json, true)))
            : orders.mapValues(json -> Order.parse(json, false).totalCents());

    KTable<Windowed<String>, Totals> table =
        cents
            .groupByKey(Grouped.with(text, Serdes.Long()))
            .windowedBy(windows(job))
            .aggregate(
                () -> Totals.NONE,
                (customer, amount, totals) -> totals.plus(amount),
                Materialized.with(text, Totals.SERDE));
    boolean onlyFinal = !job.equals("running") && !job.equals("sprawling");
    if (onlyFinal) {
      table = table.suppress(Suppressed.untilWindowCloses(Suppressed.BufferConfig.unbounded()));
    }
    WindowResults results = new WindowResults(onlyFinal);
    table
        .toStream()
        .map((key, totals) -> format(results, key, totals))
        .to(sink, Produced.with(text, text));
    return builder.build();
  }

  private static KeyValue<String, String> format(
      WindowResults results, Windowed<String> key, Totals totals) {
    long start = key.window().start();
    return KeyValue.pair(
        results.key(key.key(), start),
        results.value(key.key(), start, key.window().end(), totals.count(), totals.totalCents()));
  }

  private static KeyValue<String, Long> centsByCustomer(Order order) {
    return KeyValue.pair(order.customerId(), order.totalCents());
  }

  private static TimeWindows windows(String job) {
    return switch (job) {
      case "keyed", "rekeyed" -> TimeWindows.ofSizeAndGrace(MINUTE, GRACE);
      case "hopping" -> TimeWindows.ofSizeAndGrace(MINUTE.multipliedBy(5), GRACE).advanceBy(MINUTE);
      case "running", "sprawling" -> TimeWindows.ofSizeAndGrace(Duration.ofDays(1), GRACE);
      default -> throw new IllegalArgumentException("there is no job " + job);
    };
  }
}
