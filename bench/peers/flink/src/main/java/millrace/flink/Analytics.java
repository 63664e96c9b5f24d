package millrace.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import millrace.common.Order;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.PatternSelectFunction;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.SimpleCondition;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.functions.windowing.AllWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** The jobs top, trailing, trailing-sql and pattern. A sale is a customer and an amount. */
final class Analytics {
  static final Set<String> JOBS = Set.of("top", "trailing", "trailing-sql", "pattern");

  private static final TypeInformation<Tuple2<String, Long>> SALE =
      Types.TUPLE(Types.STRING, Types.LONG);

  private Analytics() {}

  static DataStream<Tuple2<byte[], byte[]>> results(String job, Topics topics) {
    DataStream<Tuple2<String, Long>> sales =
        topics.read(
            "",
            Duration.ofSeconds(1),
            SALE,
            (key, json, time) ->
                Tuple2.of(new String(key, UTF_8), Order.parse(json, false).totalCents()));
    var customers = Topics.asKeyed(sales, sale -> sale.f0, Types.STRING);
    return switch (job) {
      case "top" -> top(customers);
      case "trailing" -> customers.process(new TrailingTotals(), Topics.RESULT);
      case "trailing-sql" -> trailingInSql(sales, topics);
      default -> pattern(customers);
    };
  }

  private static DataStream<Tuple2<byte[], byte[]>> top(
      KeyedStream<Tuple2<String, Long>, String> customers) {
    var minutes = TumblingEventTimeWindows.of(Duration.ofMinutes(1));
    AllWindowFunction<List<Tuple2<String, Long>>, Tuple2<byte[], byte[]>, TimeWindow> ranks =
        (window, one, out) -> {
          int rank = 0;
          for (Tuple2<String, Long> total : one.iterator().next()) {
            String row = "[" + window.getStart() + "," + ++rank + "," + total.f1 + "]";
            out.collect(Topics.result(total.f0, row));
          }
        };
    return customers
        .window(minutes)
        .reduce((total, sale) -> Tuple2.of(total.f0, total.f1 + sale.f1))
        .windowAll(minutes)
        .aggregate(new BestTen(), ranks, Types.LIST(SALE), Topics.RESULT);
  }

  private static DataStream<Tuple2<byte[], byte[]>> trailingInSql(
      DataStream<Tuple2<String, Long>> sales, Topics topics) {
    StreamTableEnvironment tables = StreamTableEnvironment.create(topics.environment());
    Schema schema =
        Schema.newBuilder()
            .columnByMetadata("rowtime", "TIMESTAMP_LTZ(3)")
            .watermark("rowtime", "SOURCE_WATERMARK()")
            .build();
    tables.createTemporaryView("sales", sales, schema);
    String query =
        """
        SELECT f0, f1, SUM(f1) OVER (PARTITION BY f0 ORDER BY rowtime
          RANGE BETWEEN INTERVAL '30' DAY PRECEDING AND CURRENT ROW) FROM sales""";
    return tables
        .toDataStream(tables.sqlQuery(query))
        .map(
            row ->
                TrailingTotals.result(
                    row.<String>getFieldAs(0), row.<Long>getFieldAs(1), row.<Long>getFieldAs(2)),
            Topics.RESULT);
  }

  private static DataStream<Tuple2<byte[], byte[]>> pattern(
      KeyedStream<Tuple2<String, Long>, String> customers) {
    SimpleCondition<Tuple2<String, Long>> small = SimpleCondition.of(sale -> sale.f1 < 10_000);
    SimpleCondition<Tuple2<String, Long>> large = SimpleCondition.of(sale -> sale.f1 >= 45_000);
    var pattern =
        Pattern.<Tuple2<String, Long>>begin("first")
            .where(small)
            .next("second")
            .where(small)
            .followedBy("large")
            .where(large)
            .within(Duration.ofSeconds(10));
    PatternSelectFunction<Tuple2<String, Long>, Tuple2<byte[], byte[]>> format = Analytics::format;
    return CEP.pattern(customers, pattern).select(format, Topics.RESULT);
  }

  private static Tuple2<byte[], byte[]> format(Map<String, List<Tuple2<String, Long>>> match) {
    Tuple2<String, Long> first = match.get("first").get(0);
    long second = match.get("second").get(0).f1;
    long large = match.get("large").get(0).f1;
    return Topics.result(first.f0, "[" + first.f1 + "," + second + "," + large + "]");
  }

  /** Keeps the ten highest totals. */
  private static final class BestTen
      implements AggregateFunction<
          Tuple2<String, Long>, List<Tuple2<String, Long>>, List<Tuple2<String, Long>>> {
    private static final long serialVersionUID = 1;
    private static final Comparator<Tuple2<String, Long>> ORDER =
        Comparator.<Tuple2<String, Long>>comparingLong(total -> -total.f1)
            .thenComparing(total -> total.f0);

    @Override
    public List<Tuple2<String, Long>> createAccumulator() {
      return new ArrayList<>();
    }

    @Override
    public List<Tuple2<String, Long>> add(
        Tuple2<String, Long> total, List<Tuple2<String, Long>> best) {
      if (best.size() < 10 || ORDER.compare(total, best.getLast()) < 0) {
        best.add(total.copy());
        best.sort(ORDER);
        best.subList(Math.min(best.size(), 10), best.size()).clear();
      }
      return best;
    }

    @Override
    public List<Tuple2<String, Long>> getResult(List<Tuple2<String, Long>> best) {
      return best;
    }

    @Override
    public List<Tuple2<String, Long>> merge(
        List<Tuple2<String, Long>> best, List<Tuple2<String, Long>> others) {
      others.forEach(total -> add(total, best));
      return best;
    }
  }
}
