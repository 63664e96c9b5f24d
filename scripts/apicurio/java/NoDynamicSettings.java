package millrace;

import io.apicurio.common.apps.config.DynamicConfigPropertyList;
import java.util.ArrayList;
import javax.enterprise.context.ApplicationScoped;
import javax.enterprise.inject.Produces;

/** Apicurio needs a list of the settings that may change while it runs. The tests change none. */
@ApplicationScoped
public class NoDynamicSettings {
  @Produces
  public DynamicConfigPropertyList settings() {
    DynamicConfigPropertyList none = new DynamicConfigPropertyList();
    none.setDynamicConfigProperties(new ArrayList<>());
    return none;
  }
}
