package millrace.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import millrace.common.Order;
import millrace.common.WindowResults;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** The jobs keyed, rekeyed and hopping. */
final class Jobs {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  /** Only the one window operator uses it. */
  private static final WindowResults RESULTS = new WindowResults(true);

  private Jobs() {}

  static DataStream<Tuple2<byte[], byte[]>> results(String job, Topics topics) {
    boolean rekeyed = job.equals("rekeyed");
    TypeInformation<Tuple2<String, Long>> sale = Types.TUPLE(Types.STRING, Types.LONG);
    return topics
        .read("", Duration.ofSeconds(1), sale, (key, json, time) -> parse(key, json, rekeyed))
        .keyBy(order -> order.f0, Types.STRING)
        .window(
            job.equals("hopping")
                ? SlidingEventTimeWindows.of(MINUTE.multipliedBy(5), MINUTE)
                : TumblingEventTimeWindows.of(MINUTE))
        .aggregate(new Sums<>(), Jobs::format, Topics.NUMBERS, Topics.RESULT);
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
