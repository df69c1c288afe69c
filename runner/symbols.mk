# The demangler of the C++ runtime, for the names and types of compiled kernels.

PACKAGES += g++
STATIC_LIBS += -lsupc++
