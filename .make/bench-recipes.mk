# Each recipe beside its peer. After `make bench-recipes-programs`, a copy of the build folder runs
# it as tests/src/bench/recipes.

.PHONY: bench-recipes bench-recipes-programs

bench-recipes:
	@.make/packages $(PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) -s -j$$(nproc) bench-recipes-programs
	@$(TESTS)/src/bench/recipes

bench-recipes-programs: test-programs $(BUILD)/tests/transfer-peer

$(BUILD)/tests/transfer-peer: $(BUILD)/obj/tests/bench/transfer_peer.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -L$(CUDA_HOME)/lib64/stubs -L$(CUDA_HOME)/lib/stubs -lcuda
