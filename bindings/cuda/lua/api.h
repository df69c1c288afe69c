/* What scripts get from CUDA beyond the bindings that every API has. */
#ifndef GPUBENCH_CUDA_API_H
#define GPUBENCH_CUDA_API_H

#include "bindings/lua/devices.h"

extern const Api cuda_api;

/* cuda.stream, cuda.current_stream, cuda.event, cuda.graph, cuda.tensor_map and cublas.gemm. */
int cuda_current_stream(lua_State *L);
int cuda_stream(lua_State *L);
int cuda_event(lua_State *L);
int cuda_graph(lua_State *L);
int cuda_tensor_map(lua_State *L);
int cublas_gemm(lua_State *L);

#endif
