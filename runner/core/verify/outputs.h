/* Poisons a case's outputs before a call, so that what it leaves unwritten cannot pass. Elements
 * that the script set and that calls leave alone, such as a stencil's boundary, are kept. */
#ifndef GPUBENCH_VERIFY_OUTPUTS_H
#define GPUBENCH_VERIFY_OUTPUTS_H

#include "runner/core/verify/case_code.h"

typedef struct {
    Region initial;  /* what the script set; all zeros if it set nothing */
    Region keep;     /* as scrubber_poison takes it */
    Region answered; /* a byte for each element, clear for a hole; all zeros if there is no hole */
    bool was_written;
} Output;

typedef struct {
    const CaseCode *code;
    bool is_reference; /* its holes are looked for, and again for each set of data */
    size_t count;
    Output *items;
    Operands written;     /* by the latest call */
    unsigned char poison; /* that lay in them before it */
    unsigned char forced; /* the poison for the next calls, whatever is asked; 0 for none */
} Outputs;

/* Before the first call. With `copies`, it keeps what the script set, for outputs_survey. */
Status outputs_open(Outputs *outputs, const CaseCode *code, bool copies);
void outputs_close(Outputs *outputs);

/* Also poisons what the latest call returned, and drops that: an allocator gives the next call the
 * same memory, with the right answer still in it. With `warms_inputs` the inputs are read in the
 * same pass, so that a warm cache holds what a call would have left there. */
Status outputs_poison(Outputs *outputs, unsigned char poison, bool warms_inputs);

/* Finds the elements that a call leaves alone. `call` must begin with outputs_poison, and need not
 * give a right answer. `*is_spoiled` tells whether another call is needed for one. */
Status outputs_survey(Outputs *outputs, Status (*call)(void *context), void *context,
                      bool *is_spoiled);

/* What belongs to the i-th of `written`; NULL for something that a function returned. */
Output *outputs_of_written(const Outputs *outputs, size_t i);

/* A tensor with a byte for each of an output's elements, from the first byte of each in `keep`. */
Tensor outputs_kept(const Output *output, const Tensor *tensor);

/* The failure of an output that is all poison after a call. */
Status outputs_unwritten(const char *name);

#endif
