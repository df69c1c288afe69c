# The CUDA back end's own kernels include these headers at run time.
EMBED += bindings/base/element_data.h $(addprefix bindings/base/tensor/,comparison.h scrub.h walk.h)
