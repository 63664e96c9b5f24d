package millrace.peer;

import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;

/**
 * The yardstick jobs in Kafka Streams. It takes the flags of millrace's yardsticks, and --warm-up.
 *
 * <p>It first runs the job for that long as another application, into SINK-warm-up. It then starts
 * afresh, prints a line when the measured run has its tasks, and runs until SIGTERM.
 */
public final class Yardstick {
  /** Short, so that the code of a commit is compiled during the warm-up too. */
  private static final long WARM_UP_COMMIT_MILLIS = 2000;

  private final Map<String, String> flags = new HashMap<>();

  private Yardstick(String[] args) {
    for (int i = 0; i + 1 < args.length; i += 2) {
      flags.put(args[i], args[i + 1]);
    }
  }

  /** Takes each flag and its value as two arguments, and durations in milliseconds: 500ms. */
  public static void main(String[] args) throws InterruptedException {
    Yardstick yardstick = new Yardstick(args);
    yardstick.warmUp();
    yardstick.run();
  }

  private void warmUp() throws InterruptedException {
    if (millis("--warm-up") == 0) {
      return;
    }
    try (KafkaStreams streams = create("-warm-up", WARM_UP_COMMIT_MILLIS)) {
      start(streams);
      Thread.sleep(millis("--warm-up"));
    }
  }

  private void run() throws InterruptedException {
    KafkaStreams streams = create("", millis("--commit-interval"));
    // Left to itself, a JVM exits with status 143 on SIGTERM.
    Runnable stop =
        () -> {
          streams.close();
          Runtime.getRuntime().halt(0);
        };
    Runtime.getRuntime().addShutdownHook(new Thread(stop));
    start(streams);
    System.out.println("running");
  }

  private KafkaStreams create(String suffix, long commitMillis) {
    Properties settings =
        flag("--job").equals("running") ? Tuning.forRecovery(flag("--app-id")) : Tuning.settings();
    settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, flag("--brokers"));
    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, flag("--app-id") + suffix);
    settings.put(StreamsConfig.STATE_DIR_CONFIG, flag("--state-dir"));
    settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, commitMillis);
    String sink = flag("--sink") + suffix;
    return new KafkaStreams(
        flags.containsKey("--right")
            ? Joins.topology(flag("--job"), flag("--source"), flag("--right"), sink)
            : Jobs.topology(flag("--job"), flag("--source"), sink),
        settings);
  }

  /** Returns once the tasks run. A failure, then or later, ends the process. */
  private static void start(KafkaStreams streams) throws InterruptedException {
    CountDownLatch running = new CountDownLatch(1);
    streams.setStateListener(
        (state, previous) -> {
          if (state == KafkaStreams.State.RUNNING) {
            running.countDown();
          } else if (state == KafkaStreams.State.ERROR) {
            Runtime.getRuntime().halt(1);
          }
        });
    streams.start();
    running.await();
  }

  private String flag(String name) {
    if (!flags.containsKey(name)) {
      throw new IllegalArgumentException(name + " and its value are required");
    }
    return flags.get(name);
  }

  private long millis(String name) {
    return Long.parseLong(flag(name).replaceFirst("ms$", ""));
  }
}
