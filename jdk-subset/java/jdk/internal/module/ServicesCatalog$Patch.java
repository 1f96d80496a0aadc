package jdk.internal.module;

import java.util.ArrayList;
import java.util.List;
import jdk.internal.module.ServicesCatalog.ServiceProvider;
import jdk.internal.vm.Jaot;

final class ServicesCatalog$Patch {
    private native List<ServiceProvider> original$findServices(String service);

    /** The boot layer also has the JDK modules that an executable does not carry, but those provide nothing. */
    public List<ServiceProvider> findServices(String service) {
        List<ServiceProvider> providers = new ArrayList<>();
        for (ServiceProvider provider : original$findServices(service)) {
            String name = provider.module().getName();
            boolean isOfJdk = provider.module().getLayer() == ModuleLayer.boot()
                    && (name.startsWith("java.") || name.startsWith("jdk."));
            if (!isOfJdk || Jaot.hasModule(name)) {
                providers.add(provider);
            }
        }
        return providers;
    }
}
