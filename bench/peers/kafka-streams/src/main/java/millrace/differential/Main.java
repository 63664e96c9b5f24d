package millrace.differential;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import org.apache.kafka.streams.errors.StreamsException;

/**
 * Kafka Streams' side of the differential test. It answers the trials on its standard input, in the
 * format that tests/differential/peer.cpp sets out.
 */
public final class Main {
  private Main() {}

  /** Takes one argument, the directory for state. */
  public static void main(String[] args) throws IOException {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String heading = in.readLine(); heading != null; heading = in.readLine()) {
      String[] words = heading.split(" ", 4);
      Scenario scenario = new Scenario(number(words[0]), number(words[1]), number(words[2]));
      try (Trial trial = new Trial(words[3], scenario, args[0])) {
        answer(trial, in.lines().takeWhile(line -> !line.isEmpty()).toArray(String[]::new));
      }
      System.out.println();
    }
  }

  private static void answer(Trial trial, String[] records) {
    try {
      for (String record : records) {
        String[] words = record.split(" ");
        trial.pipe(words[0], text(words[1]), number(words[2]), number(words[3]));
      }
      trial.finish().forEach(System.out::println);
    } catch (StreamsException failure) {
      failure.printStackTrace();
      System.out.println("stops");
    }
  }

  private static String text(String word) {
    return word.equals("-") ? null : word;
  }

  private static Long number(String word) {
    return word.equals("-") ? null : Long.valueOf(word);
  }
}
