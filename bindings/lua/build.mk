# Compressed .npz files are inflated by zlib.
PACKAGES += zlib1g-dev
NEEDS += zlib.h=zlib1g-dev -lz=zlib1g-dev
STATIC_LIBS += -lz
