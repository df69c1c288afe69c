# The benchmark of `report`, `compare` and the page.

.PHONY: bench-reports

bench-reports: test-programs
	$(TESTS)/gpubench-sim --lua $(TESTS)/src/support/harness.lua $(TESTS)/src/bench/reports.lua
