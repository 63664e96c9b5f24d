package millrace.peer;

import java.time.Duration;
import millrace.common.BestSoFar;
import millrace.common.Json;
import millrace.common.Leaders;
import millrace.common.Lots;
import millrace.common.Site;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.Stores;

/**
 * Nexmark's queries. After a repartition, Kafka Streams cannot tell when a window is complete. So
 * these queries write the updates that leave its cache, and no final results.
 */
final class Queries {
  private static final Serde<String> TEXT = Serdes.String();
  private static final Produced<String, String> AS_TEXT = Produced.with(TEXT, TEXT);
  private static final Duration TEN_SECONDS = Duration.ofSeconds(10);
  private static final Duration DISORDER = Duration.ofSeconds(4);

  /** This grace period covers how far tasks drift apart while they catch up. */
  private static final Duration DRIFT = Duration.ofDays(1);

  private final StreamsBuilder builder = new StreamsBuilder();
  private final String source;

  private Queries(String source) {
    this.source = source;
  }

  static Topology topology(String query, String source, String sink) {
    Queries queries = new Queries(source);
    switch (query) {
      case "q1" -> queries.q1(sink);
      case "q3" -> queries.q3().to(sink, AS_TEXT);
      case "q4" -> queries.q4().to(sink, AS_TEXT);
      case "q5" -> queries.q5().to(sink, AS_TEXT);
      case "q7" -> queries.q7().to(sink, AS_TEXT);
      case "q8" -> queries.q8().to(sink, AS_TEXT);
      case "q11" -> queries.q11().to(sink, AS_TEXT);
      default -> throw new IllegalArgumentException("there is no query " + query);
    }
    return queries.builder.build();
  }

  private KStream<String, byte[]> read(String kind) {
    return builder.stream(source + kind, Consumed.with(TEXT, Serdes.ByteArray()))
        .filter((key, json) -> json != null);
  }

  private <S> void addStore(Serde<S> serde) {
    builder.addStateStore(
        Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(StoredStep.STORE), TEXT, serde)
            .withCachingEnabled());
  }

  private void q1(String sink) {
    Serde<byte[]> bytes = Serdes.ByteArray();
    builder.stream(source + "-bids", Consumed.with(bytes, bytes))
        .filter((key, json) -> json != null)
        .mapValues(Site::convert)
        .to(sink, Produced.with(bytes, bytes));
  }

  /** Uses a processor, because the DSL cannot join streams without a window. */
  private KStream<String, String> q3() {
    addStore(TEXT);
    KStream<String, String> auctions =
        read("-auctions")
            .mapValues(Site::inCategory10)
            .filter((id, auction) -> auction != null)
            .map((id, auction) -> KeyValue.pair(Long.toString(auction[1]), id))
            .repartition(Repartitioned.with(TEXT, TEXT));
    return read("-persons")
        .mapValues(Site::local)
        .filter((id, local) -> local != null)
        .merge(auctions)
        .process(() -> new StoredStep<>(Queries::meet), StoredStep.STORE);
  }

  /**
   * The state is either the seller, whose text starts with a brace, or the auctions that are
   * waiting for the seller.
   */
  private static String meet(
      String state, Record<String, String> record, ProcessorContext<String, String> context) {
    if (record.value().startsWith("{")) {
      for (String auction : state == null ? new String[0] : state.split(" ")) {
        context.forward(record.withValue(record.value() + auction + "}"));
      }
      return record.value();
    }
    if (state != null && state.startsWith("{")) {
      context.forward(record.withValue(state + record.value() + "}"));
      return null;
    }
    return state == null ? record.value() : state + " " + record.value();
  }

  private KStream<String, String> q4() {
    addStore(Numbers.SERDE);
    Step.Body<byte[], long[]> parse =
        (bid, context) -> context.forward(bid.withValue(Lots.bid(bid.value(), bid.timestamp())));
    StoredStep.Body<long[], long[], long[]> follow =
        (lot, event, context) ->
            Lots.take(
                lot,
                event.value(),
                rise ->
                    context.forward(new Record<>(Long.toString(rise[0]), rise, event.timestamp())));
    return read("-auctions")
        .mapValues(Lots::auction)
        .merge(read("-bids").process(() -> new Step<>(parse)))
        .process(() -> new StoredStep<>(follow), StoredStep.STORE)
        .groupByKey(Grouped.with(TEXT, Numbers.SERDE))
        .reduce(Lots::sum)
        .toStream()
        .mapValues(Lots::json);
  }

  /** A count only grows, so its earlier updates cannot displace it from the leaders. */
  private KStream<String, String> q5() {
    return leaders(
        read("-bids")
            .groupByKey()
            .windowedBy(
                TimeWindows.ofSizeAndGrace(TEN_SECONDS, DISORDER).advanceBy(Duration.ofSeconds(2)))
            .count()
            .toStream()
            .map(
                (key, count) ->
                    KeyValue.pair(
                        key.window().start(), new long[] {count, Long.parseLong(key.key())})),
        1);
  }

  private KStream<String, String> q7() {
    Step.Body<byte[], long[]> parse =
        (bid, context) ->
            context.forward(bid.withValue(Site.byPrice(bid.value(), bid.timestamp())));
    return leaders(
        read("-bids")
            .process(() -> new Step<>(parse))
            .selectKey((auction, bid) -> bid[3] - bid[3] % TEN_SECONDS.toMillis()),
        3);
  }

  /**
   * Takes entries that are keyed by the start of their window. The filter is not thread-safe, but
   * there is only one stream thread.
   */
  private static KStream<String, String> leaders(KStream<Long, long[]> entries, int width) {
    BestSoFar best = new BestSoFar();
    return entries
        .filter((start, entry) -> best.passes(start, entry[0]))
        .groupBy((start, entry) -> start.toString(), Grouped.with(TEXT, Numbers.SERDE))
        .aggregate(
            Leaders::none,
            (start, entry, leaders) -> Leaders.add(leaders, entry),
            Materialized.with(TEXT, Numbers.SERDE))
        .toStream()
        .mapValues(leaders -> Leaders.json(leaders, width));
  }

  private KStream<String, String> q8() {
    KStream<String, String> sellers =
        read("-auctions")
            .map((id, json) -> KeyValue.pair(Json.text(json, "seller"), "+"))
            .repartition(Repartitioned.with(TEXT, TEXT));
    return read("-persons")
        .mapValues(json -> Json.text(json, "name"))
        .merge(sellers)
        .groupByKey(Grouped.with(TEXT, TEXT))
        .windowedBy(TimeWindows.ofSizeAndGrace(TEN_SECONDS, DRIFT))
        .reduce(Site::newcomer)
        .toStream()
        .filter((key, held) -> held.length() > 1 && held.startsWith("+"))
        .map(
            (key, held) ->
                KeyValue.pair(key.key() + "@" + key.window().start(), held.substring(1)));
  }

  private KStream<String, String> q11() {
    return read("-bids")
        .map((auction, json) -> KeyValue.pair(Json.text(json, "bidder"), ""))
        .groupByKey(Grouped.with(TEXT, TEXT))
        .windowedBy(SessionWindows.ofInactivityGapAndGrace(TEN_SECONDS, DRIFT))
        .count()
        .toStream()
        .map(
            (key, count) ->
                KeyValue.pair(
                    key.key() + "@" + key.window().start() + "-" + key.window().end(),
                    count == null ? null : count.toString()));
  }
}
