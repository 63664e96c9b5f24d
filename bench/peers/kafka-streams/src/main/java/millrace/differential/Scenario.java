package millrace.differential;

import java.time.Duration;
import java.util.Objects;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Produced;

/** A trial's settings and the topologies' conventions, as in tests/catalog/scenario.hpp. */
record Scenario(Duration maxDelay, Duration span, Duration otherSpan) {
  static final Consumed<String, Long> NUMBERS = Consumed.with(Serdes.String(), Serdes.Long());

  Scenario(long maxDelay, long span, long otherSpan) {
    this(Duration.ofMillis(maxDelay), Duration.ofMillis(span), Duration.ofMillis(otherSpan));
  }

  /** A window's grace: millrace's max_delay plus allowed_lateness. */
  Duration grace() {
    return maxDelay.plus(otherSpan);
  }

  static void write(KStream<String, ?> results) {
    results.mapValues(Scenario::textOf).to("out", Produced.with(Serdes.String(), Serdes.String()));
  }

  static String textOf(Object value) {
    return Objects.toString(value, "-");
  }

  static String both(Long left, Long right) {
    return textOf(left) + "|" + textOf(right);
  }

  static String groupOf(long value) {
    return Long.toString(value % 3);
  }

  /** The key that a value refers to, or null. */
  static String referenceIn(Long value) {
    return value % 7 == 6 ? null : Character.toString('a' + (int) (value % 7));
  }

  /** Folds a value into a digest that depends on the order of the values. */
  static long digest(long soFar, long next) {
    return (soFar * 31 + next) % 1_000_003;
  }
}
