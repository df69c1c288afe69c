# The commit that is being built, embedded as the file "commit". It is empty for a tree without git.
# The file is rewritten only when it changes, and then only the embedded files are assembled again.

$(BUILD)/embedded.c: EMBED += commit=$(BUILD)/commit
$(BUILD)/obj/embedded.o: $(BUILD)/commit

# --git-dir keeps git from finding some other repository above an unpacked copy of the source.
$(BUILD)/commit: FORCE
	@mkdir -p $(@D)
	@git --git-dir=.git rev-parse -q --verify HEAD > $@.new 2> /dev/null; \
		cmp -s $@.new $@ && rm $@.new || mv $@.new $@
