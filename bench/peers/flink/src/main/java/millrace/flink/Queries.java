package millrace.flink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static millrace.flink.Topics.NUMBERS;
import static millrace.flink.Topics.RESULT;
import static millrace.flink.Topics.asKeyed;
import static millrace.flink.Topics.result;

import java.time.Duration;
import millrace.common.BestSoFar;
import millrace.common.Json;
import millrace.common.Leaders;
import millrace.common.Lots;
import millrace.common.Site;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.windowing.ProcessAllWindowFunction;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** Nexmark's queries. */
record Queries(Topics topics) {
  private static final Duration TEN_SECONDS = Duration.ofSeconds(10);
  private static final Duration HOP = Duration.ofSeconds(2);
  private static final TypeInformation<Tuple2<Long, Long>> PAIR =
      Types.TUPLE(Types.LONG, Types.LONG);
  private static final TypeInformation<Tuple2<Long, String>> NAMED =
      Types.TUPLE(Types.LONG, Types.STRING);

  static DataStream<Tuple2<byte[], byte[]>> results(String query, Topics topics) {
    Queries queries = new Queries(topics);
    return switch (query) {
      case "q1" -> queries.q1();
      case "q3" -> queries.q3();
      case "q4" -> queries.q4();
      case "q5" -> queries.q5();
      case "q7" -> queries.q7();
      case "q8" -> queries.q8();
      case "q11" -> queries.q11();
      default -> throw new IllegalArgumentException("there is no query " + query);
    };
  }

  private <T> DataStream<T> read(String kind, TypeInformation<T> type, Topics.Parser<T> parser) {
    return topics.read(kind, Duration.ofSeconds(4), type, parser);
  }

  private static long id(byte[] key) {
    return Long.parseLong(new String(key, UTF_8));
  }

  private DataStream<Tuple2<byte[], byte[]>> q1() {
    return read("-bids", RESULT, (key, json, time) -> Tuple2.of(key, Site.convert(json)));
  }

  private DataStream<Tuple2<byte[], byte[]>> q3() {
    Topics.Parser<Tuple2<Long, String>> locals =
        (key, json, time) -> {
          String local = Site.local(json);
          return local == null ? null : Tuple2.of(id(key), local);
        };
    return read("-persons", NAMED, locals)
        .connect(read("-auctions", NUMBERS, (key, json, time) -> Site.inCategory10(json)))
        .keyBy(person -> person.f0, auction -> auction[1], Types.LONG)
        .process(new Sellers(), RESULT);
  }

  private DataStream<Tuple2<byte[], byte[]>> q4() {
    return read("-auctions", NUMBERS, (key, json, time) -> Lots.auction(json))
        .union(read("-bids", NUMBERS, (key, json, time) -> Lots.bid(json, time)))
        .keyBy(event -> event[0], Types.LONG)
        .process(new Takings.Rises(), NUMBERS)
        .keyBy(rise -> rise[0], Types.LONG)
        .process(new Takings(), RESULT);
  }

  /** Counts slices of 2 s and then adds those up, as Flink SQL does. */
  private DataStream<Tuple2<byte[], byte[]>> q5() {
    WindowFunction<long[], Tuple2<Long, Long>, Long, TimeWindow> slice =
        (auction, window, one, out) -> out.collect(Tuple2.of(auction, one.iterator().next()[0]));
    BestSoFar best = new BestSoFar();
    WindowFunction<long[], long[], Long, TimeWindow> entry =
        (auction, window, one, out) -> {
          long count = one.iterator().next()[1];
          if (best.passes(window.getStart(), count)) {
            out.collect(new long[] {count, auction});
          }
        };
    DataStream<Tuple2<Long, Long>> bids =
        read("-bids", PAIR, (key, json, time) -> Tuple2.of(id(key), 1L));
    DataStream<Tuple2<Long, Long>> slices =
        asKeyed(bids, bid -> bid.f0, Types.LONG)
            .window(TumblingEventTimeWindows.of(HOP))
            .aggregate(new Sums<>(), slice, NUMBERS, PAIR);
    return leaders(
        asKeyed(slices, count -> count.f0, Types.LONG)
            .window(SlidingEventTimeWindows.of(TEN_SECONDS, HOP))
            .aggregate(new Sums<>(), entry, NUMBERS, NUMBERS),
        HOP,
        1);
  }

  private DataStream<Tuple2<byte[], byte[]>> q7() {
    BestSoFar best = new BestSoFar();
    return leaders(
        read("-bids", NUMBERS, (key, json, time) -> Site.byPrice(json, time))
            .filter(bid -> best.passes(bid[3] / TEN_SECONDS.toMillis(), bid[0])),
        TEN_SECONDS,
        3);
  }

  /** Finds the leaders of each 10 s window that ends at a multiple of {@code every}. */
  private static DataStream<Tuple2<byte[], byte[]>> leaders(
      DataStream<long[]> entries, Duration every, int width) {
    return entries
        .windowAll(TumblingEventTimeWindows.of(every))
        .aggregate(new Leading(), new Format(width), NUMBERS, NUMBERS, RESULT);
  }

  private DataStream<Tuple2<byte[], byte[]>> q8() {
    WindowFunction<Tuple2<Long, String>, Tuple2<byte[], byte[]>, Long, TimeWindow> format =
        (id, window, one, out) -> {
          String held = one.iterator().next().f1;
          if (held.length() > 1 && held.startsWith("+")) {
            out.collect(result(id + "@" + window.getStart(), held.substring(1)));
          }
        };
    Topics.Parser<Tuple2<Long, String>> seller =
        (key, json, time) -> Tuple2.of(Json.numbers(json, "seller")[0], "+");
    return read("-persons", NAMED, (key, json, time) -> Tuple2.of(id(key), Json.text(json, "name")))
        .union(read("-auctions", NAMED, seller))
        .keyBy(event -> event.f0, Types.LONG)
        .window(TumblingEventTimeWindows.of(TEN_SECONDS))
        .reduce((one, more) -> Tuple2.of(one.f0, Site.newcomer(one.f1, more.f1)), format, RESULT);
  }

  private DataStream<Tuple2<byte[], byte[]>> q11() {
    WindowFunction<long[], Tuple2<byte[], byte[]>, Long, TimeWindow> format =
        (bidder, session, one, out) -> {
          long last = session.getEnd() - TEN_SECONDS.toMillis();
          String count = Long.toString(one.iterator().next()[0]);
          out.collect(result(bidder + "@" + session.getStart() + "-" + last, count));
        };
    return read("-bids", PAIR, (key, json, time) -> Tuple2.of(Json.numbers(json, "bidder")[0], 1L))
        .keyBy(bid -> bid.f0, Types.LONG)
        .window(EventTimeSessionWindows.withGap(TEN_SECONDS))
        .aggregate(new Sums<>(), format, NUMBERS, RESULT);
  }

  private static final class Format
      extends ProcessAllWindowFunction<long[], Tuple2<byte[], byte[]>, TimeWindow> {
    private static final long serialVersionUID = 1;

    private final int width;

    Format(int width) {
      this.width = width;
    }

    @Override
    public void process(
        Context context, Iterable<long[]> one, Collector<Tuple2<byte[], byte[]>> out) {
      String start = Long.toString(context.window().getEnd() - TEN_SECONDS.toMillis());
      out.collect(result(start, Leaders.json(one.iterator().next(), width)));
    }
  }

  private static final class Leading implements AggregateFunction<long[], long[], long[]> {
    private static final long serialVersionUID = 1;

    @Override
    public long[] createAccumulator() {
      return Leaders.none();
    }

    @Override
    public long[] add(long[] entry, long[] leaders) {
      return Leaders.add(leaders, entry);
    }

    @Override
    public long[] getResult(long[] leaders) {
      return leaders;
    }

    @Override
    public long[] merge(long[] one, long[] other) {
      throw new UnsupportedOperationException("tumbling windows do not merge");
    }
  }
}
