package millrace.common;

import java.io.Serializable;
import java.util.HashMap;

/**
 * Filters out entries that cannot lead their window, so that they need not be shuffled. Losing its
 * state only lets more entries pass, so the state need not be durable.
 */
public final class BestSoFar implements Serializable {
  private static final long serialVersionUID = 1;
  private static final int MOST_WINDOWS = 10_000;

  private final HashMap<Long, long[]> tops = new HashMap<>();

  /** Returns true unless a higher score has already passed for this window. */
  public boolean passes(long window, long score) {
    if (tops.size() > MOST_WINDOWS) {
      tops.clear();
    }
    long[] top = tops.computeIfAbsent(window, start -> new long[1]);
    top[0] = Math.max(top[0], score);
    return score == top[0];
  }
}
