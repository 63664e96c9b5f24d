package millrace.differential;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Flink's side of the differential test. It reads trials, and prints the answer to each. */
public final class Main {
  private Main() {}

  /** Takes no arguments. */
  public static void main(String[] args) throws Exception {
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (Trial trial = Trial.read(lines); trial != null; trial = Trial.read(lines)) {
      Configuration settings = new Configuration();
      for (String host : List.of("rest.bind-address", "jobmanager.bind-host")) {
        settings.setString(host, "127.0.0.1");
      }
      settings.setString("taskmanager.bind-host", "127.0.0.1");
      settings.setString("taskmanager.host", "127.0.0.1");
      settings.setString("table.local-time-zone", "UTC");
      var environment = StreamExecutionEnvironment.createLocalEnvironment(1, settings);
      answer(trial, environment).forEach(System.out::println);
      System.out.println();
    }
    System.exit(0);
  }

  /** If the job fails, the answer is one record with the key "fails" and the cause as its value. */
  private static List<String> answer(Trial trial, StreamExecutionEnvironment environment) {
    try {
      return Patterns.has(trial)
          ? Patterns.answer(trial, environment)
          : SqlQueries.answer(trial, environment);
    } catch (Exception failure) {
      Throwable cause = failure;
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      return List.of("fails " + cause.toString().replaceAll("\\s+", "_") + " 0");
    }
  }
}
