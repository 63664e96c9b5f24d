package millrace.common;

import java.util.HashMap;
import java.util.Map;

/** A command line on which each flag and its value are two arguments. */
public final class Flags {
  private final Map<String, String> values = new HashMap<>();

  /** Takes the arguments of main. */
  public Flags(String[] args) {
    for (int i = 0; i + 1 < args.length; i += 2) {
      values.put(args[i], args[i + 1]);
    }
  }

  /** Whether it was given. */
  public boolean has(String name) {
    return values.containsKey(name);
  }

  /** Throws unless it was given. */
  public String get(String name) {
    if (!has(name)) {
      throw new IllegalArgumentException(name + " and its value are required");
    }
    return values.get(name);
  }

  /** A duration, spelled as in 500ms. */
  public long millis(String name) {
    return Long.parseLong(get(name).replaceFirst("ms$", ""));
  }
}
