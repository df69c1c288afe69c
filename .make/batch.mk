# The runner's cost on large batches, and the Slurm recipe on a real Slurm.

SLURM_PACKAGES = slurmctld slurmd slurm-client munge iproute2 python3

.PHONY: bench-scale test-slurm

bench-scale:
	@.make/packages $(PACKAGES) $(TEST_PACKAGES) time
	@$(MAKE) -s -j$$(nproc) test-programs
	@$(TESTS)/gpubench-sim --lua $(abspath $(TESTS))/src/support/harness.lua tests/bench/scale.lua

test-slurm:
	@.make/packages $(PACKAGES) $(SLURM_PACKAGES)
	@$(MAKE) -s -j$$(nproc) all
	tests/slurm/run $(BUILD)/gpubench
