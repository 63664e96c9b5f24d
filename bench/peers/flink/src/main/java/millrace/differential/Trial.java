package millrace.differential;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** An operation with its settings and input, as tests/differential/peer.cpp writes them. */
record Trial(long maxDelay, long span, long otherSpan, String operation, List<Row> input) {
  /** A record has a key, a value and a time. A table's delete is a row of that kind. */
  static final TypeInformation<Row> RECORD =
      Types.ROW_NAMED(new String[] {"k", "v", "t"}, Types.STRING, Types.LONG, Types.LONG);

  static final int MOST_RESULTS = 1_000_000;

  /** Returns null at the end of the input. */
  static Trial read(BufferedReader lines) throws IOException {
    String head = lines.readLine();
    if (head == null) {
      return null;
    }
    List<Row> input = new ArrayList<>();
    for (String line = lines.readLine(); !line.isEmpty(); line = lines.readLine()) {
      String[] words = line.split(" ");
      long time = Long.parseLong(words[3]);
      input.add(
          words[2].equals("-")
              ? Row.ofKind(RowKind.DELETE, words[1], 0L, time)
              : Row.of(words[1], Long.parseLong(words[2]), time));
    }
    String[] words = head.split(" ", 4);
    return new Trial(
        Long.parseLong(words[0]),
        Long.parseLong(words[1]),
        Long.parseLong(words[2]),
        words[3],
        input);
  }

  /** Returns the input, with a watermark after each record. */
  DataStream<Row> records(StreamExecutionEnvironment environment) {
    long delay = maxDelay;
    return environment
        .fromData(input, RECORD)
        .assignTimestampsAndWatermarks(
            WatermarkStrategy.<Row>forGenerator(context -> new AfterEachRecord(delay))
                .withTimestampAssigner((record, before) -> record.<Long>getFieldAs(2)));
  }

  /** Flink's watermark is the last time that is over, and millrace's is the first that is not. */
  private record AfterEachRecord(long delay) implements WatermarkGenerator<Row> {
    @Override
    public void onEvent(Row record, long time, WatermarkOutput output) {
      output.emitWatermark(new Watermark(time - delay - 1));
    }

    @Override
    public void onPeriodicEmit(WatermarkOutput output) {}
  }
}
