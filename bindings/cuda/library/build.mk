# Libraries of host functions. Those that are declared by prototype are called through libffi.
EMBED += bindings/cuda/library/gpubench_library.h
PACKAGES += libffi-dev
NEEDS += ffi.h=libffi-dev -lffi=libffi-dev
STATIC_LIBS += -lffi
