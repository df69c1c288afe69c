#include "bindings/python/dlpack.h"

#include "bindings/python/dlpack_abi.h"

#include <stdatomic.h>
#include <stdlib.h>

static const char HOLD[] = "gpubench.hold";

typedef struct {
    union {
        Unversioned unversioned;
        Versioned versioned;
    };
    Storage *storage;
    int64_t extents[]; /* the shape, then the strides */
} Export;

/* How many holds Python has on storage. Static, because a deleter may run after Python has ended.
 */
static atomic_long holds;

static void take(Storage *storage) {
    storage_hold(storage);
    holds++;
}

static void let_go(Storage *storage) {
    holds--;
    storage_let_go(storage);
}

static void destroy_hold(PyObject *capsule) {
    let_go(PY(Capsule_GetPointer)(capsule, HOLD));
}

PyObject *dlpack_hold(Storage *storage) {
    PyObject *capsule = PY(Capsule_New)(storage, HOLD, destroy_hold);
    if (capsule)
        take(storage);
    return capsule;
}

PyObject *dlpack_extents(const int64_t *extents, int rank) {
    PyObject *tuple = PY(Tuple_New)(rank);
    for (int axis = 0; tuple && axis < rank; axis++)
        PY(Tuple_SetItem)(tuple, axis, PY(_BuildValue)("L", (long long)extents[axis]));
    return tuple;
}

/* A consumer may call its deleter on any thread, even after Python has ended. */
static void destroy_export(Export *export) {
    let_go(export->storage);
    free(export);
}

static void delete_unversioned(Unversioned *self) {
    destroy_export(self->context);
}

static void delete_versioned(Versioned *self) {
    destroy_export(self->context);
}

/* A consumer renames the capsule when it takes over the tensor. */
static void destroy_capsule(PyObject *capsule) {
    if (PY(Capsule_IsValid)(capsule, UNVERSIONED))
        destroy_export(PY(Capsule_GetPointer)(capsule, UNVERSIONED));
    else if (PY(Capsule_IsValid)(capsule, VERSIONED))
        destroy_export(PY(Capsule_GetPointer)(capsule, VERSIONED));
}

static Export *new_export(SharedTensor *tensor, PyObject *shape, PyObject *strides) {
    tensor->rank = (int32_t)PY(Tuple_Size)(shape);
    Export *export = malloc(sizeof *export + 2 * sizeof(int64_t) * (size_t)tensor->rank);
    if (!export)
        return NULL;
    tensor->shape = export->extents;
    tensor->strides = export->extents + tensor->rank;
    for (int axis = 0; axis < tensor->rank; axis++) {
        tensor->shape[axis] = PY(Long_AsLongLong)(PY(Tuple_GetItem)(shape, axis));
        tensor->strides[axis] = PY(Long_AsLongLong)(PY(Tuple_GetItem)(strides, axis));
    }
    return export;
}

static PyObject *export_tensor(PyObject *self, PyObject *arguments) {
    (void)self;
    PyObject *hold = NULL, *shape = NULL, *strides = NULL;
    unsigned long long address = 0;
    int is_read_only = 0, is_versioned = 0;
    SharedTensor tensor = {.lanes = 1};
    if (!PY(Arg_ParseTuple)(arguments, "OK(ii)(BB)OOpp", &hold, &address, &tensor.device_type,
                            &tensor.device_id, &tensor.code, &tensor.bits, &shape, &strides,
                            &is_read_only, &is_versioned))
        return NULL;
    tensor.data = (void *)(uintptr_t)address;
    Storage *storage = PY(Capsule_GetPointer)(hold, HOLD);
    if (!storage)
        return NULL;
    Export *export = new_export(&tensor, shape, strides);
    if (!export)
        return PY(Err_NoMemory)();
    if (is_versioned)
        export->versioned = (Versioned){
            1, 0, export, delete_versioned, is_read_only ? SHARED_READ_ONLY : 0, tensor};
    else
        export->unversioned = (Unversioned){tensor, export, delete_unversioned};
    export->storage = storage;
    take(storage);
    PyObject *capsule =
        PY(Capsule_New)(export, is_versioned ? VERSIONED : UNVERSIONED, destroy_capsule);
    if (!capsule)
        destroy_export(export);
    return capsule;
}

static const SharedTensor *tensor_in(PyObject *capsule, uint64_t *flags) {
    if (PY(Capsule_IsValid)(capsule, UNVERSIONED))
        return PY(Capsule_GetPointer)(capsule, UNVERSIONED);
    if (!PY(Capsule_IsValid)(capsule, VERSIONED))
        return NULL;
    const Versioned *versioned = PY(Capsule_GetPointer)(capsule, VERSIONED);
    *flags = versioned->flags;
    return versioned->major == 1 ? &versioned->tensor : NULL;
}

static PyObject *describe(PyObject *self, PyObject *arguments) {
    (void)self;
    PyObject *capsule = NULL;
    if (!PY(Arg_ParseTuple)(arguments, "O", &capsule))
        return NULL;
    uint64_t flags = 0;
    const SharedTensor *tensor = tensor_in(capsule, &flags);
    if (!tensor)
        return PY(_BuildValue)("");
    unsigned long long address = (uintptr_t)tensor->data + tensor->byte_offset;
    return PY(_BuildValue)("K(ii)(iii)NNN", address, tensor->device_type, tensor->device_id,
                           tensor->code, tensor->bits, tensor->lanes,
                           dlpack_extents(tensor->shape, tensor->rank),
                           dlpack_extents(tensor->strides, tensor->strides ? tensor->rank : 0),
                           PY(Bool_FromLong)((flags & SHARED_READ_ONLY) != 0));
}

static PyObject *count_holds(PyObject *self, PyObject *arguments) {
    (void)self;
    (void)arguments;
    return PY(_BuildValue)("l", (long)holds);
}

PyMethodDef dlpack_functions[] = {{"export", export_tensor, METH_VARARGS, NULL},
                                  {"describe", describe, METH_VARARGS, NULL},
                                  {"count_holds", count_holds, METH_VARARGS, NULL},
                                  {NULL, NULL, 0, NULL}};
