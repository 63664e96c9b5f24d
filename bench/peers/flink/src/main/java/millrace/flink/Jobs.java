package millrace.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.List;
import millrace.common.Order;
import millrace.common.WindowResults;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.datastream.WindowedStream;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** The jobs keyed, rekeyed and hopping. */
final class Jobs {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  /** This is not thread-safe, but only the last window operator uses it. */
  private static final WindowResults RESULTS = new WindowResults(true);

  private Jobs() {}

  static DataStream<Tuple2<byte[], byte[]>> results(String job, Topics topics) {
    boolean rekeyed = job.equals("rekeyed");
    TypeInformation<Tuple2<String, Long>> sale = Types.TUPLE(Types.STRING, Types.LONG);
    DataStream<Tuple2<String, Long>> orders =
        topics.read(
            "", Duration.ofSeconds(1), sale, (key, json, time) -> parse(key, json, rekeyed));
    KeyedStream<Tuple2<String, Long>, String> byCustomer =
        rekeyed
            ? orders.keyBy(order -> order.f0, Types.STRING)
            : Topics.asKeyed(orders, order -> order.f0, Types.STRING);
    var minutes = byCustomer.window(TumblingEventTimeWindows.of(MINUTE));
    return job.equals("hopping")
        ? hop(minutes)
        : minutes.aggregate(new Sums<>(), Jobs::format, Topics.NUMBERS, Topics.RESULT);
  }

  /** Sums each minute and then adds those up, as Flink SQL does. */
  private static DataStream<Tuple2<byte[], byte[]>> hop(
      WindowedStream<Tuple2<String, Long>, String, TimeWindow> minutes) {
    TypeInformation<Tuple2<String, long[]>> type = Types.TUPLE(Types.STRING, Topics.NUMBERS);
    WindowFunction<long[], Tuple2<String, long[]>, String, TimeWindow> slice =
        (key, window, one, out) -> out.collect(Tuple2.of(key, one.iterator().next()));
    WindowFunction<Tuple2<String, long[]>, Tuple2<byte[], byte[]>, String, TimeWindow> result =
        (key, window, one, out) -> format(key, window, List.of(one.iterator().next().f1), out);
    Sums<String> sums = new Sums<>();
    return Topics.asKeyed(
            minutes.aggregate(sums, slice, Topics.NUMBERS, type), sum -> sum.f0, Types.STRING)
        .window(SlidingEventTimeWindows.of(MINUTE.multipliedBy(5), MINUTE))
        .reduce(
            (one, more) -> Tuple2.of(one.f0, sums.merge(one.f1, more.f1)), result, Topics.RESULT);
  }

  private static Tuple2<String, Long> parse(byte[] key, byte[] json, boolean rekeyed) {
    Order order = Order.parse(json, rekeyed);
    return Tuple2.of(rekeyed ? order.customerId() : new String(key, UTF_8), order.totalCents());
  }

  private static void format(
      String key, TimeWindow window, Iterable<long[]> one, Collector<Tuple2<byte[], byte[]>> out) {
    long[] sums = one.iterator().next();
    long start = window.getStart();
    out.collect(
        Topics.result(
            RESULTS.key(key, start), RESULTS.value(key, start, window.getEnd(), sums[0], sums[1])));
  }
}
