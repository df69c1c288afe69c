# The CUDA back end's own kernels include these headers at run time.
EMBED += bindings/base/element_data.h bindings/base/tensor/sweep.h
