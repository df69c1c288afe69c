# make        build build/gpubench
# make run    install what is missing, build, and run the default suite
# make test   install what is missing, build, and run the tests
# make lint   check formatting, and run the linters and type checks
# make bench  measure gpubench beside its peers, on a card
# make install, make uninstall, make deb: see docs/install.md

BUILD ?= build
TESTS = $(BUILD)/tests
CUDA_HOME ?= $(firstword $(patsubst %/include/cuda.h,%,$(wildcard /usr/local/cuda/include/cuda.h \
	/opt/cuda/include/cuda.h $(CONDA_PREFIX)/targets/*/include/cuda.h /usr/include/cuda.h)))
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes
INCLUDES = -I. -isystem /usr/include/lua5.4 $(addprefix -isystem ,$(filter-out /usr/include,$(CUDA_HOME)/include))
DEFINES = -D_GNU_SOURCE
COMPILE = -std=c11 $(WARNINGS) $(INCLUDES) $(DEFINES)

# Vendor libraries are loaded on first use; the rest is linked in, so the binary can be copied.
STATIC_LIBS = -llua5.4 -ljansson -lxxhash
SYSTEM_LIBS = -lm -ldl -lpthread
LIBS = -Wl,-Bstatic $(STATIC_LIBS) -Wl,-Bdynamic $(SYSTEM_LIBS)

# Debian packages for building and running, for the tests, and for `make lint`.
PACKAGES = gcc libc6-dev liblua5.4-dev libjansson-dev libxxhash-dev lua-argparse
TEST_PACKAGES = libcunit1-dev python3-cram
LINT_PACKAGES = clang-format clang-tidy lua-check

SOURCES = $(filter-out runner/main.c bindings/vulkan/%,$(sort $(shell find runner bindings -name '*.c')))

# Each entry is a file of this tree, or NAME=PATH for one from elsewhere.
EMBED = $(shell find runner/lua bindings -name '*.lua' -not -path '*/types/*') \
	$(shell find scripts kernels -type f -not -name '.*') bindings/base/element_math.h $(wildcard bindings/cuda/device/*.cu) \
	argparse.lua=$(firstword $(wildcard /usr/share/lua/5.[43]/argparse.lua) /usr/share/lua/5.4/argparse.lua)

.DELETE_ON_ERROR:
.PHONY: all run clean packages FORCE
all: $(BUILD)/gpubench

include $(wildcard bindings/*/build.mk runner/*.mk)

OBJECTS = $(SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/obj/embedded.o

include $(wildcard .make/*.mk)

$(BUILD)/gpubench: $(BUILD)/obj/runner/main.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# These two are rewritten only when they change, so that a new flag or a removed file rebuilds.
$(BUILD)/flags: FORCE
	@test -f '$(CUDA_HOME)/include/cuda.h' || \
		{ echo 'The CUDA toolkit was not found: set CUDA_HOME to the folder that has include/cuda.h.' >&2; exit 1; }
	@mkdir -p $(@D)
	@echo '$(CC) $(COMPILE) $(CPPFLAGS) $(CFLAGS)' > $@.new; cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(BUILD)/embedded.c: FORCE
	@mkdir -p $(@D)
	@.make/embed $(EMBED) > $@.new; cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(BUILD)/obj/embedded.o: $(BUILD)/embedded.c $(BUILD)/flags $(foreach f,$(EMBED),$(lastword $(subst =, ,$f)))
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

packages:
	@.make/packages $(PACKAGES)

# A second make, because what can be built depends on what has just been installed.
run: packages
	@$(MAKE) -s -j$$(nproc) all
	@$(BUILD)/gpubench run

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
