#include "bindings/lua/buffer/storage.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { HOST_ALIGNMENT = 256 };

struct Storage {
    atomic_size_t holds;
    const Backend *backend;
    Memory memory;
    Lender lender; /* its `release` is NULL unless the memory is borrowed */
    Storage *next_unheld;
};

/* Device memory whose last hold has gone. It cannot be freed on the spot: another thread has no
 * current device, and a wait behind a shut gate would never end. The list belongs to the process,
 * because a hold may outlast its Lua state. */
static _Atomic(Storage *) unheld;

static Status allocate(const Backend *backend, Place place, size_t bytes, Memory *memory) {
    if (backend)
        return backend->alloc(backend->state, place, bytes, memory);
    *memory = (Memory){.place = PLACE_HOST, .bytes = bytes};
    if (posix_memalign(&memory->handle, HOST_ALIGNMENT, bytes) != 0)
        return status_failed("cannot allocate %zu bytes: out of host memory", bytes);
    return STATUS_OK;
}

static void release_memory(const Backend *backend, Memory memory, Lender lender) {
    if (lender.release) {
        /* The lender may use it again at once, and knows nothing of our pending work. */
        if (backend)
            backend->wait(backend->state);
        lender.release(lender.context);
    } else if (backend) {
        backend->free(backend->state, memory);
    } else {
        free(memory.handle);
    }
}

static void destroy(Storage *storage) {
    release_memory(storage->backend, storage->memory, storage->lender);
    free(storage);
}

static Status wrap(const Backend *backend, Memory memory, Lender lender, Storage **storage) {
    *storage = malloc(sizeof **storage);
    if (!*storage) {
        release_memory(backend, memory, lender);
        return status_no_memory();
    }
    **storage = (Storage){.holds = 1, .backend = backend, .memory = memory, .lender = lender};
    return STATUS_OK;
}

Status storage_allocate(const Backend *backend, Place place, size_t bytes, Storage **storage) {
    Memory memory;
    TRY(allocate(backend, place, bytes, &memory));
    return wrap(backend, memory, (Lender){0}, storage);
}

static void release_nothing(void *context) {
    (void)context;
}

Status storage_borrow(const Backend *backend, Memory memory, Lender lender, Storage **storage) {
    if (!lender.release)
        lender.release = release_nothing;
    return wrap(backend, memory, lender, storage);
}

Memory storage_memory(const Storage *storage) {
    return storage->memory;
}

Lender storage_lender(const Storage *storage) {
    return storage->lender;
}

void storage_hold(Storage *storage) {
    atomic_fetch_add(&storage->holds, 1);
}

void storage_let_go(Storage *storage) {
    if (atomic_fetch_sub(&storage->holds, 1) > 1)
        return;
    if (!storage->backend) {
        destroy(storage);
        return;
    }
    storage->next_unheld = atomic_load(&unheld);
    while (!atomic_compare_exchange_weak(&unheld, &storage->next_unheld, storage)) {
    }
}

void storage_free_unheld(void) {
    /* A lender's release may let go of more. */
    while (atomic_load(&unheld)) {
        Storage *storage = atomic_exchange(&unheld, NULL);
        while (storage) {
            Storage *next = storage->next_unheld;
            destroy(storage);
            storage = next;
        }
    }
}
