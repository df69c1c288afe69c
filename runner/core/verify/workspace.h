/* Follows the memory of a case that is neither an input nor an output. In a case that declares no
 * outputs, that is all of its memory, and what the first call wrote stands in for them. */
#ifndef GPUBENCH_VERIFY_WORKSPACE_H
#define GPUBENCH_VERIFY_WORKSPACE_H

#include "bindings/base/tensor/scrubber.h"
#include "runner/core/verify/case_code.h"

typedef struct {
    Scrubbed now;        /* by the latest workspace_read */
    Bits digest;         /* before the first call, and then after it */
    size_t first, bytes; /* of its one stretch of poison before the first call, if it had one */
    size_t left;         /* how much poison that call left */
    bool is_written;     /* by that call */
    bool is_settled;     /* and it was the same after the timing */
    Bits marked;         /* for whoever poisons other buffers, and follows where that goes */
    Region saved;
} Tracked;

/* Begin with all zeros. */
typedef struct {
    const CaseCode *code;
    Operands live;  /* by the latest workspace_read */
    Tracked *items; /* by id */
    size_t count;
} Workspace;

void workspace_close(Workspace *workspace);

static inline Tracked *workspace_tracked(const Workspace *workspace, size_t i) {
    return &workspace->items[workspace->live.items[i].id];
}

/* Lists the buffers that are left, and scrubs them. */
Status workspace_read(Workspace *workspace, unsigned char mark);

/* In this order, each once. */
Status workspace_before_first_call(Workspace *workspace, const CaseCode *code);
Status workspace_after_first_call(Workspace *workspace);
Status workspace_after_check(Workspace *workspace);
Status workspace_after_timing(Workspace *workspace);

/* A digest of the settled buffers as they are now; 0 if there are none. */
Status workspace_digest(Workspace *workspace, Bits *digest);

#endif
