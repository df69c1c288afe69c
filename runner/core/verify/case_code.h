/* A case's code and data as the verifier sees them, whatever language they are written in. */
#ifndef GPUBENCH_VERIFY_CASE_CODE_H
#define GPUBENCH_VERIFY_CASE_CODE_H

#include "bindings/base/tensor/tensor.h"

typedef struct {
    Tensor tensor;
    const char *name; /* for messages, such as "y" or "its result[2]" */
    const char *path; /* of a part of what a function returned, such as "[2]"; otherwise NULL */
    size_t id;        /* of workspace memory: small, and the same in every list */
    bool is_set;      /* the script gave it values, even if they look like poison */
    bool is_read_only;
    double most_rtol; /* see compare_require_precision */
} Operand;

typedef struct {
    const Operand *items;
    size_t count;
    Bits other; /* changes with what a function returned that is no tensor */
} Operands;

static inline bool operand_overlaps(const Operand *operand, Operands others) {
    for (size_t i = 0; i < others.count; i++) {
        if (regions_overlap(operand->tensor.region, others.items[i].tensor.region))
            return true;
    }
    return false;
}

typedef enum {
    ROLE_INPUTS,
    ROLE_OUTPUTS,   /* those that are there before a call */
    ROLE_WRITTEN,   /* the same, with what the latest call returned in its place among them */
    ROLE_WORKSPACE, /* all other memory that the script allocated and still has */
    ROLES
} Role;

/* Each function returns with the devices idle. */
typedef struct {
    void *context;
    /* A list lasts until the next one of its role. That of ROLE_WRITTEN also ends at `drop`. */
    Status (*list)(void *context, Role role, Operands *operands);
    /* Lets go of what the latest call returned. */
    Status (*drop)(void *context);
    /* Seeds the random generators that the code may draw from, the same way for the same set. */
    Status (*seed)(void *context, unsigned set);

    /* Optional, for the case under test. `check` fails for a wrong result. `renew` gives the inputs
     * the n-th set of data, from 1, and is unavailable, with the reason, if it cannot. */
    Status (*check)(void *context);
    Status (*renew)(void *context, unsigned set);

    /* For a reference; `reset` is optional. The case under test is called through a Work. */
    Status (*reset)(void *context);
    Status (*run)(void *context);
} CaseCode;

#endif
