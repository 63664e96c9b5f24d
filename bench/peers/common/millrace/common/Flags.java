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

  /** Returns whether the flag was given. */
  public boolean has(String name) {
    return values.containsKey(name);
  }

  /** Returns the flag's value, and throws if the flag was not given. */
  public String get(String name) {
    if (!has(name)) {
      throw new IllegalArgumentException(name + " and its value are required");
    }
    return values.get(name);
  }

  /** Returns the value of a flag that is written like 500ms. */
  public long millis(String name) {
    return Long.parseLong(get(name).replaceFirst("ms$", ""));
  }
}
