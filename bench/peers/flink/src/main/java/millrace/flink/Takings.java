package millrace.flink;

import java.io.IOException;
import millrace.common.Lots;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** Sums a category's rises for query 4, and writes its mean once a second of event time. */
final class Takings extends KeyedProcessFunction<Long, long[], Tuple2<byte[], byte[]>> {
  private static final long serialVersionUID = 1;

  private transient ValueState<long[]> sum;

  @Override
  public void open(OpenContext context) {
    sum = getRuntimeContext().getState(new ValueStateDescriptor<>("sum", Topics.NUMBERS));
  }

  @Override
  public void processElement(long[] rise, Context context, Collector<Tuple2<byte[], byte[]>> out)
      throws IOException {
    long[] before = sum.value();
    sum.update(before == null ? rise.clone() : Lots.sum(before, rise));
    context.timerService().registerEventTimeTimer((context.timestamp() / 1000 + 1) * 1000);
  }

  @Override
  public void onTimer(long time, OnTimerContext context, Collector<Tuple2<byte[], byte[]>> out)
      throws IOException {
    out.collect(Topics.result(context.getCurrentKey().toString(), Lots.json(sum.value())));
  }

  /** Emits each rise of an auction's top bid. */
  static final class Rises extends KeyedProcessFunction<Long, long[], long[]> {
    private static final long serialVersionUID = 1;

    private transient ValueState<long[]> lot;

    @Override
    public void open(OpenContext context) {
      lot = getRuntimeContext().getState(new ValueStateDescriptor<>("lot", Topics.NUMBERS));
    }

    @Override
    public void processElement(long[] event, Context context, Collector<long[]> out)
        throws IOException {
      long[] changed = Lots.take(lot.value(), event, out::collect);
      if (changed != null) {
        lot.update(changed);
      }
    }
  }
}
