package millrace.sql;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.planner.plan.nodes.exec.common.CalcTestPrograms;
import org.apache.flink.table.test.program.ConfigOptionTestStep;
import org.apache.flink.table.test.program.FunctionTestStep;
import org.apache.flink.table.test.program.SinkTestStep;
import org.apache.flink.table.test.program.SourceTestStep;
import org.apache.flink.table.test.program.SqlTestStep;
import org.apache.flink.table.test.program.StatementSetTestStep;
import org.apache.flink.table.test.program.TableTestProgram;
import org.apache.flink.table.test.program.TableTestStep;
import org.apache.flink.table.test.program.TestStep;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.Row;

/** Writes the test programs in the test jar of Flink's planner to a file, as JSON. */
public final class ExportPrograms {
  private static final TableEnvironment TABLES =
      TableEnvironment.create(EnvironmentSettings.inStreamingMode());

  private ExportPrograms() {}

  /** The only argument is the file's path. */
  public static void main(String[] arguments) throws Exception {
    List<Object> programs = new ArrayList<>();
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (String name : classesOfPrograms()) {
      for (Field field : Class.forName(name).getDeclaredFields()) {
        if (field.getType() != TableTestProgram.class || !Modifier.isStatic(field.getModifiers())) {
          continue;
        }
        field.setAccessible(true);
        if (field.get(null) instanceof TableTestProgram program && seen.add(program)) {
          programs.add(export(field, program));
        }
      }
    }
    Values.JSON.writeValue(new File(arguments[0]), programs);
  }

  private static List<String> classesOfPrograms() throws Exception {
    var location = CalcTestPrograms.class.getProtectionDomain().getCodeSource().getLocation();
    try (JarFile jar = new JarFile(new File(location.toURI()))) {
      return jar.stream()
          .map(JarEntry::getName)
          .filter(name -> name.endsWith("Programs.class"))
          .map(name -> name.replace(".class", "").replace('/', '.'))
          .sorted()
          .toList();
    }
  }

  private static Object export(Field field, TableTestProgram program) throws IOException {
    List<Object> steps = new ArrayList<>();
    for (List<TestStep> phase : List.of(program.setupSteps, program.runSteps)) {
      for (TestStep step : phase) {
        steps.add(export(step));
      }
    }
    String group = field.getDeclaringClass().getSimpleName().replaceAll("(Test)?Programs$", "");
    return Map.of("name", group + "." + field.getName(), "steps", steps);
  }

  private static Object export(TestStep step) throws IOException {
    Map<String, Object> out = new LinkedHashMap<>();
    out.put("kind", step.getKind().name());
    switch (step) {
      case SqlTestStep sql -> out.put("statements", List.of(sql.sql));
      case StatementSetTestStep set -> out.put("statements", set.statements);
      case ConfigOptionTestStep<?> setting -> {
        out.put("key", setting.option.key());
        out.put("value", ConfigurationUtils.convertValue(setting.value, String.class));
      }
      case FunctionTestStep function -> out.put("name", function.name);
      case TableTestStep table -> exportTable(table, out);
      default -> {
        // A program with any other step is not run, so the step's kind is enough.
      }
    }
    return out;
  }

  private static void exportTable(TableTestStep table, Map<String, Object> out)
      throws IOException {
    out.put("name", table.name);
    out.put("schema", table.schemaComponents);
    out.put("mode", table.options.getOrDefault("changelog-mode", "I"));
    table.apply(TABLES, Map.of("connector", "values"));
    ResolvedSchema schema = TABLES.from(table.name).getResolvedSchema();
    TABLES.executeSql("DROP TABLE " + table.name);
    LogicalType type = schema.toSinkRowDataType().getLogicalType();
    out.put("type", Values.describe(type));
    out.put("key", schema.getPrimaryKey().map(key -> key.getColumns()).orElse(List.of()));
    if (table instanceof SourceTestStep source) {
      List<Object> changes = new ArrayList<>();
      for (Row row :
          Stream.concat(source.dataBeforeRestore.stream(), source.dataAfterRestore.stream())
              .toList()) {
        String text = Values.JSON.writeValueAsString(Values.plain(row, type));
        changes.add(List.of(row.getKind().shortString(), text));
      }
      out.put("changes", changes);
    } else if (table instanceof SinkTestStep sink) {
      out.put("expected", sink.getExpectedAsStrings());
      if (sink.expectedMaterializedRows != null || sink.expectedMaterializedStrings != null) {
        out.put("final", sink.getExpectedMaterializedResultsAsStrings());
      }
    }
  }
}
