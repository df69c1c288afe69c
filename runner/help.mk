# `gpubench help --format lua` prints the definitions of the script interface.

EMBED += $(wildcard bindings/types/*.lua)
