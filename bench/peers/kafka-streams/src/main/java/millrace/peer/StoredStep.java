package millrace.peer;

import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;

/** A processor that keeps one value for each key. */
final class StoredStep<I, S, O> implements Processor<String, I, String, O> {
  static final String STORE = "state";

  interface Body<I, S, O> {
    /** Returns the key's new state, or null to leave the state unchanged. */
    S take(S state, Record<String, I> record, ProcessorContext<String, O> context);
  }

  private final Body<I, S, O> body;
  private ProcessorContext<String, O> context;
  private KeyValueStore<String, S> store;

  StoredStep(Body<I, S, O> body) {
    this.body = body;
  }

  @Override
  public void init(ProcessorContext<String, O> context) {
    this.context = context;
    store = context.getStateStore(STORE);
  }

  @Override
  public void process(Record<String, I> record) {
    S changed = body.take(store.get(record.key()), record, context);
    if (changed != null) {
      store.put(record.key(), changed);
    }
  }
}
