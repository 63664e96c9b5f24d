package millrace.flink;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.co.KeyedCoProcessFunction;
import org.apache.flink.util.Collector;

/**
 * Joins auctions to their sellers, for query 3. An auction is kept only until its seller arrives.
 */
final class Sellers
    extends KeyedCoProcessFunction<Long, Tuple2<Long, String>, long[], Tuple2<byte[], byte[]>> {
  private static final long serialVersionUID = 1;

  private transient ValueState<String> seller;
  private transient ListState<Long> waiting;

  @Override
  public void open(OpenContext context) {
    seller = getRuntimeContext().getState(new ValueStateDescriptor<>("seller", Types.STRING));
    waiting = getRuntimeContext().getListState(new ListStateDescriptor<>("waiting", Types.LONG));
  }

  @Override
  public void processElement1(
      Tuple2<Long, String> person, Context context, Collector<Tuple2<byte[], byte[]>> out)
      throws Exception {
    seller.update(person.f1);
    for (long auction : waiting.get()) {
      out.collect(Topics.result(person.f0.toString(), person.f1 + auction + "}"));
    }
    waiting.clear();
  }

  @Override
  public void processElement2(
      long[] auction, Context context, Collector<Tuple2<byte[], byte[]>> out) throws Exception {
    String known = seller.value();
    if (known == null) {
      waiting.add(auction[0]);
    } else {
      out.collect(Topics.result(Long.toString(auction[1]), known + auction[0] + "}"));
    }
  }
}
