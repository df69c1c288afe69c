# `gpubench help --format lua` prints the definitions of the script interface.

EMBED += $(wildcard bindings/types/*.lua)

# `gpubench new` puts these into the scripts that it writes.
EMBED += $(wildcard runner/lua/cli/starter/*.py runner/lua/cli/starter/problems/*.py)
