# The worker's code as a shared library: `make library`. runner/library/gpubench.h is its interface.

# What changes the process at start-up is left out, so that a call of it would not link.
LIBRARY_OBJECTS = $(filter-out %/runner/command.o %/system/startup.o,$(OBJECTS)) \
	$(BUILD)/obj/runner/library/gpubench.o

# Debian's static Lua is not position-independent, so the library uses the shared one.
LIBRARY_LIBS = -Wl,-Bstatic $(filter-out -llua5.4,$(STATIC_LIBS)) -Wl,-Bdynamic -llua5.4 $(SYSTEM_LIBS)

# It is never unloaded, since CUPTI keeps the addresses of its callbacks.
define link_library
@mkdir -p $(@D)
$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,nodelete,-z,defs,--version-script=$(filter %.map,$^) \
	-o $@ $(filter %.o,$^) $(LIBRARY_LIBS)
endef

.PHONY: library
library: $(BUILD)/libgpubench.so

$(BUILD)/libgpubench.so: $(LIBRARY_OBJECTS) runner/library/exports.map
	$(link_library)
