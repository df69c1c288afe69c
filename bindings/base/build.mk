# The CUDA kernels behind fill "normal" and convert include this header at run time.
EMBED += bindings/base/element_data.h
