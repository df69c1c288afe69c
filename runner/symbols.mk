# The demangler of the C++ runtime, for the names and types of compiled kernels.

ifeq ($(filter g++,$(PACKAGES)),)
PACKAGES += g++
endif
STATIC_LIBS += -lsupc++
