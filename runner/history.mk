# What `history`, and the commit that a run records, need.

TEST_PACKAGES += git
