# Whether PyTorch's cases read the same in any order, and what a fresh process costs, on a card.

.PHONY: bench-isolation

bench-isolation: test-programs
	$(TESTS)/run bench isolation
