/* DLPack's capsules, made and read for arrays.py. native.pyi declares the functions. */
#ifndef GPUBENCH_PYTHON_DLPACK_H
#define GPUBENCH_PYTHON_DLPACK_H

#include "bindings/lua/buffer/storage.h"
#include "bindings/python/cpython.h"

extern PyMethodDef dlpack_functions[];

/* These need Python's lock, and give NULL with an exception set. */

/* An object that holds the storage for as long as it lives. */
PyObject *dlpack_hold(Storage *storage);

PyObject *dlpack_extents(const int64_t *extents, int rank);

#endif
