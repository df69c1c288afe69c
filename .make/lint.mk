# Formatting, linters and type checks.

C_FILES = $(shell find runner bindings tests -name '*.[ch]')
TIDY_FILES = $(sort $(SOURCES) runner/main.c $(shell find tests -name '*.c'))
LUALS ?= lua-language-server

.PHONY: lint lint-packages format lint-format lint-warnings lint-tidy lint-lua lint-types

lint: lint-format lint-warnings lint-tidy lint-lua lint-types

lint-packages:
	@.make/packages $(PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES)

format:
	clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run -Werror $(C_FILES)

# These link and embed nothing.
lint-warnings lint-tidy: NEEDED_LIBS =
lint-warnings lint-tidy: NEEDED_FILES =

lint-warnings: $(GENERATED)
	@$(CC) $(COMPILE) -Werror -fsyntax-only $(SOURCES) runner/main.c

lint-tidy: $(GENERATED)
	@printf '%s\n' $(TIDY_FILES) | xargs -P$$(nproc) -I{} clang-tidy --quiet {} -- $(COMPILE) -fno-caret-diagnostics

lint-lua:
	luacheck --quiet runner bindings scripts tests

lint-types:
	$(LUALS) --check=. --checklevel=Warning --logpath=$(abspath $(BUILD))/luals --metapath=$(abspath $(BUILD))/luals/meta
