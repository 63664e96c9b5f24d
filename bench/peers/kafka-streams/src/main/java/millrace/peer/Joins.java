package millrace.peer;

import java.time.Duration;
import millrace.common.Json;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.StreamJoined;
import org.apache.kafka.streams.state.Stores;

/** The topologies of the jobs enriched and paid. Each side is cut down before it is stored. */
final class Joins {
  private static final Serde<String> TEXT = Serdes.String();

  /** The table's history covers the input's disorder, plus a margin. */
  private static final Duration HISTORY = Duration.ofSeconds(2);

  private Joins() {}

  static Topology topology(String job, String source, String right, String sink) {
    StreamsBuilder builder = new StreamsBuilder();
    Consumed<String, byte[]> json = Consumed.with(TEXT, Serdes.ByteArray());
    KStream<String, Sale> sales = builder.stream(source, json).mapValues(Sale::parse);
    KStream<String, byte[]> others = builder.stream(right, json);
    Produced<String, String> text = Produced.with(TEXT, TEXT);
    switch (job) {
      case "enriched" -> enriched(sales, others).to(sink, text);
      case "paid" -> paid(sales, others).to(sink, text);
      default -> throw new IllegalArgumentException("there is no join " + job);
    }
    return builder.build();
  }

  /**
   * This join needs no grace period, which would store every order. A task takes the earlier of its
   * inputs' next records, and all rows are already in the log in time order. So an order is
   * processed after every older row. The table must be versioned, because a delayed order is also
   * processed after some newer rows.
   */
  private static KStream<String, String> enriched(
      KStream<String, Sale> sales, KStream<String, byte[]> customers) {
    KTable<String, String> addresses =
        customers
            .mapValues(json -> Json.text(json, "address"))
            .toTable(
                Materialized.<String, String>as(
                        Stores.persistentVersionedKeyValueStore("addresses", HISTORY))
                    .withKeySerde(TEXT)
                    .withValueSerde(TEXT));
    return sales
        .join(addresses, (sale, address) -> KeyValue.pair(sale.order(), sale.with(address)))
        .map((customer, result) -> result);
  }

  private static KStream<String, String> paid(
      KStream<String, Sale> sales, KStream<String, byte[]> payments) {
    return sales.join(
        payments.mapValues(json -> Json.text(json, "reference")),
        (sale, reference) -> sale.with(reference),
        JoinWindows.ofTimeDifferenceAndGrace(Duration.ofSeconds(10), HISTORY).before(Duration.ZERO),
        StreamJoined.with(TEXT, Sale.SERDE, TEXT));
  }
}
