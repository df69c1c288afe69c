# The search replayed on measured spaces (SPACES=DIR, SEEDS=N), and `tune` beside its peer on a card.

.PHONY: bench-search bench-tune

bench-search: test-programs
	@$(TESTS)/gpubench-sim --lua tests/bench/search.lua '$(SPACES)' $(SEEDS)

bench-tune: test-programs
	$(TESTS)/run bench tune
