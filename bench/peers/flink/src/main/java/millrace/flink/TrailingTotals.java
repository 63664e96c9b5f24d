package millrace.flink;

import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/**
 * Gives each sale its customer's total over 30 days, at a constant cost. Flink SQL's OVER reads
 * all of a customer's stored sales for each new one.
 *
 * <p>A customer's state is one array. After a header, it has the time and the amount of each sale,
 * in time order.
 */
final class TrailingTotals
    extends KeyedProcessFunction<String, Tuple2<String, Long>, Tuple2<byte[], byte[]>> {
  private static final long serialVersionUID = 1;
  private static final long RANGE = Duration.ofDays(30).toMillis();

  // The header: the total, and the positions of the oldest sale in it, of the first sale that is
  // not yet in it, and of the end.
  private static final int TOTAL = 0;
  private static final int OLDEST = 1;
  private static final int WAITING = 2;
  private static final int END = 3;
  private static final int HEADER = 4;

  private transient ValueState<long[]> state;

  static Tuple2<byte[], byte[]> result(String customer, long cents, long total) {
    return Topics.result(customer, "{\"record\":" + cents + ",\"value\":" + total + "}");
  }

  @Override
  public void open(OpenContext context) {
    state = getRuntimeContext().getState(new ValueStateDescriptor<>("sales", Topics.NUMBERS));
  }

  @Override
  public void processElement(
      Tuple2<String, Long> sale, Context context, Collector<Tuple2<byte[], byte[]>> out)
      throws IOException {
    long[] sales = state.value();
    if (sales == null || sales[END] == sales.length) {
      sales = withRoom(sales == null ? new long[] {0, HEADER, HEADER, HEADER} : sales);
    }
    long time = context.timestamp();
    int place = (int) sales[END];
    for (; place > sales[WAITING] && sales[place - 2] > time; place -= 2) {
      System.arraycopy(sales, place - 2, sales, place, 2);
    }
    sales[place] = time;
    sales[place + 1] = sale.f1;
    sales[END] += 2;
    state.update(sales);
    context.timerService().registerEventTimeTimer(time);
  }

  @Override
  public void onTimer(long time, OnTimerContext context, Collector<Tuple2<byte[], byte[]>> out)
      throws IOException {
    long[] sales = state.value();
    int first = (int) sales[WAITING];
    while (sales[WAITING] < sales[END] && sales[(int) sales[WAITING]] <= time) {
      sales[TOTAL] += sales[(int) sales[WAITING] + 1];
      sales[WAITING] += 2;
    }
    for (; sales[(int) sales[OLDEST]] < time - RANGE; sales[OLDEST] += 2) {
      sales[TOTAL] -= sales[(int) sales[OLDEST] + 1];
    }
    for (int place = first; place < sales[WAITING]; place += 2) {
      out.collect(result(context.getCurrentKey(), sales[place + 1], sales[TOTAL]));
    }
    state.update(sales);
  }

  /** Drops the sales that have left the total, and leaves room for half as many again. */
  private static long[] withRoom(long[] sales) {
    int kept = (int) (sales[END] - sales[OLDEST]);
    long[] larger = Arrays.copyOf(sales, HEADER + kept + kept / 4 * 2 + 8);
    System.arraycopy(sales, (int) sales[OLDEST], larger, HEADER, kept);
    for (int position = OLDEST; position <= END; position++) {
      larger[position] -= sales[OLDEST] - HEADER;
    }
    return larger;
  }
}
