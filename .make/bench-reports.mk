# The benchmark of `report`, `compare` and the page.

.PHONY: bench-reports

bench-reports: test-programs
	@.make/packages $(TEST_PACKAGES) time
	$(TESTS)/gpubench-sim --lua $(abspath $(TESTS))/src/support/harness.lua tests/bench/reports.lua
