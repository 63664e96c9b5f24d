package millrace.common;

import java.io.Serializable;
import java.util.HashMap;

/**
 * Spares a shuffle the entries that cannot lead their window. Forgetting only lets more pass, so
 * it needs no durable state.
 */
public final class BestSoFar implements Serializable {
  private static final long serialVersionUID = 1;
  private static final int MOST_WINDOWS = 10_000;

  private final HashMap<Long, long[]> tops = new HashMap<>();

  /** Whether no higher score has passed for that window. */
  public boolean passes(long window, long score) {
    if (tops.size() > MOST_WINDOWS) {
      tops.clear();
    }
    long[] top = tops.computeIfAbsent(window, start -> new long[1]);
    top[0] = Math.max(top[0], score);
    return score == top[0];
  }
}
