/* What `expect` has found in this case, for the verifier. */
#ifndef GPUBENCH_VERIFY_FINDINGS_H
#define GPUBENCH_VERIFY_FINDINGS_H

#include "bindings/base/tensor/sweeper.h"

#include <lua.h>

enum { FINDINGS_BLOCK = 256 }; /* elements */

void findings_forget(lua_State *L);

/* Follows the calls of `expect` from now on. Call it before each call of a `check`. */
void findings_begin_check(void);

/* `origin` is the buffer that was compared. */
void findings_note(Region origin, Element element, const Mismatches *found);

/* For an `expect` that samples `count` elements: the hashes of its blocks as they were in the last
 * call of this `check`, to be replaced with the new ones. NULL unless checks are followed. */
unsigned *findings_hashes(lua_State *L, size_t count, bool *are_new);

typedef struct {
    bool compared;           /* anything at all */
    double max_abs, max_rel; /* of the comparisons that passed */
    Region wrong;            /* the buffer of the latest one, if that failed */
    Element element;
    Bits count, first; /* of its wrong elements */
} Findings;

const Findings *findings_so_far(void);

#endif
