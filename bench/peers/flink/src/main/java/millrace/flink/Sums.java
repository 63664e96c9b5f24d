package millrace.flink;

import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.java.tuple.Tuple2;

/** A window's count of pairs and the sum of their amounts. */
final class Sums<K> implements AggregateFunction<Tuple2<K, Long>, long[], long[]> {
  private static final long serialVersionUID = 1;

  @Override
  public long[] createAccumulator() {
    return new long[2];
  }

  @Override
  public long[] add(Tuple2<K, Long> pair, long[] sums) {
    sums[0]++;
    sums[1] += pair.f1;
    return sums;
  }

  @Override
  public long[] getResult(long[] sums) {
    return sums;
  }

  @Override
  public long[] merge(long[] one, long[] other) {
    return new long[] {one[0] + other[0], one[1] + other[1]};
  }
}
