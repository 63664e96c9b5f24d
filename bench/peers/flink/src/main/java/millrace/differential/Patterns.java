package millrace.differential;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.functions.PatternProcessFunction;
import org.apache.flink.cep.functions.TimedOutPartialMatchHandler;
import org.apache.flink.cep.nfa.aftermatch.AfterMatchSkipStrategy;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.IterativeCondition;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;

/** Runs patterns in Flink's CEP library. tests/catalog/pattern_spec.hpp explains their numbers. */
final class Patterns {
  private static final String PREFIX = "pattern ";
  private static final int STEP_SIZE = 10;
  private static final OutputTag<String> TIMED_OUT = new OutputTag<>("timed out", Types.STRING);
  private static final OutputTag<Row> LATE = new OutputTag<>("late", Trial.RECORD);

  private Patterns() {}

  static boolean has(Trial trial) {
    return trial.operation().startsWith(PREFIX);
  }

  static List<String> answer(Trial trial, StreamExecutionEnvironment environment) throws Exception {
    int[] numbers =
        Arrays.stream(trial.operation().substring(PREFIX.length()).split(","))
            .mapToInt(Integer::parseInt)
            .toArray();
    var keys = trial.records(environment).keyBy(row -> row.<String>getFieldAs(0), Types.STRING);
    var matches =
        CEP.pattern(keys, pattern(numbers))
            .sideOutputLateData(LATE)
            .process(new Formatter(), Types.STRING);
    DataStream<String> all =
        matches.union(
            matches
                .getSideOutput(LATE)
                .map(row -> row.getField(0) + " late:" + row.getField(1) + " 0", Types.STRING));
    if (numbers[1] == 0) {
      all = all.union(matches.getSideOutput(TIMED_OUT));
    }
    return all.executeAndCollect(Trial.MOST_RESULTS);
  }

  private static String name(int step) {
    return Character.toString('a' + step);
  }

  private static Pattern<Row, Row> pattern(int[] numbers) {
    AfterMatchSkipStrategy skip =
        List.of(
                AfterMatchSkipStrategy.noSkip(),
                AfterMatchSkipStrategy.skipToNext(),
                AfterMatchSkipStrategy.skipPastLastEvent(),
                AfterMatchSkipStrategy.skipToFirst("b"),
                AfterMatchSkipStrategy.skipToLast("b"))
            .get(numbers[1]);
    Pattern<Row, Row> pattern = null;
    for (int at = 2; at < numbers.length; at += STEP_SIZE) {
      Step step = new Step(Arrays.copyOfRange(numbers, at, at + STEP_SIZE));
      String name = name(at / STEP_SIZE);
      pattern = pattern == null ? Pattern.begin(name, skip) : step.after(pattern, name);
      pattern = step.quantified(pattern.where(step));
    }
    return pattern.within(Duration.ofMillis(numbers[0]));
  }

  /** A step is also its own condition. */
  private static final class Step extends IterativeCondition<Row> {
    private static final long serialVersionUID = 1;

    private final int modulus;
    private final int remainder;
    private final boolean rises;
    private final int before;
    private final boolean negated;
    private final int least;
    private final int most;
    private final int between;
    private final boolean optional;
    private final boolean greedy;

    Step(int[] numbers) {
      modulus = numbers[0];
      remainder = numbers[1];
      rises = numbers[2] == 1;
      before = numbers[3];
      negated = numbers[4] == 1;
      least = numbers[5];
      most = numbers[6];
      between = numbers[7];
      optional = numbers[8] == 1;
      greedy = numbers[9] == 1;
    }

    Pattern<Row, Row> after(Pattern<Row, Row> pattern, String name) {
      if (negated) {
        return before == 0 ? pattern.notNext(name) : pattern.notFollowedBy(name);
      }
      return switch (before) {
        case 0 -> pattern.next(name);
        case 1 -> pattern.followedBy(name);
        default -> pattern.followedByAny(name);
      };
    }

    Pattern<Row, Row> quantified(Pattern<Row, Row> step) {
      Pattern<Row, Row> made = step;
      if (most != 1) {
        made = most == 0 ? made.timesOrMore(least) : made.times(least, most);
      }
      if (between != 1) {
        made = between == 0 ? made.consecutive() : made.allowCombinations();
      }
      made = optional ? made.optional() : made;
      return greedy ? made.greedy() : made;
    }

    @Override
    public boolean filter(Row record, Context<Row> match) throws Exception {
      long value = record.<Long>getFieldAs(1);
      for (int step = 0; rises && value % modulus == remainder; step++) {
        for (Row first : match.getEventsForPattern(name(step))) {
          return value > first.<Long>getFieldAs(1);
        }
      }
      return value % modulus == remainder;
    }
  }

  private static final class Formatter extends PatternProcessFunction<Row, String>
      implements TimedOutPartialMatchHandler<Row> {
    private static final long serialVersionUID = 1;

    @Override
    public void processMatch(Map<String, List<Row>> match, Context context, Collector<String> out) {
      out.collect(line("", match));
    }

    @Override
    public void processTimedOutMatch(Map<String, List<Row>> match, Context context) {
      context.output(TIMED_OUT, line("timeout:", match));
    }

    private static String line(String label, Map<String, List<Row>> match) {
      List<Row> records = new ArrayList<>();
      List<String> taken = new ArrayList<>();
      new TreeMap<>(match)
          .forEach(
              (step, rows) -> {
                records.addAll(rows);
                rows.forEach(row -> taken.add(step + row.getField(1)));
              });
      Row first = records.getFirst();
      return "%s %s%s:%s:%s 0"
          .formatted(
              first.getField(0),
              label,
              first.getField(2),
              records.getLast().getField(2),
              String.join(",", taken));
    }
  }
}
