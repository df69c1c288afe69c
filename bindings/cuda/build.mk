# Names of error codes and device attributes come from the toolkit's own header, so that they need
# no driver and are never out of date.
INCLUDES += -isystem $(BUILD)/generated
EMBED += $(shell find bindings/cuda/compile/include -type f)
GENERATED += $(BUILD)/generated/cuda_names.inc

$(BUILD)/generated/cuda_names.inc: $(BUILD)/flags
	@mkdir -p $(@D)
	@sed -nE -e 's/^ *(CUDA_SUCCESS|CUDA_ERROR_[A-Z0-9_]+) *= *([0-9]+).*/CUDA_RESULT("\1", \2)/p' \
		-e 's/^ *CU_DEVICE_ATTRIBUTE_([A-Z0-9_]+) *= *([0-9]+).*/CUDA_ATTRIBUTE("\L\1", \2)/p' \
		'$(CUDA_HOME)/include/cuda.h' > $@

$(BUILD)/obj/bindings/cuda/device/names.o: $(BUILD)/generated/cuda_names.inc

# Libraries of host functions. Those that are declared by prototype are called through libffi.
EMBED += bindings/cuda/library/gpubench_library.h
PACKAGES += libffi-dev
NEEDS += ffi.h=libffi-dev -lffi=libffi-dev
STATIC_LIBS += -lffi
