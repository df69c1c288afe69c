/* Between the simulated card's clock and its CUPTI. */
#ifndef GPUBENCH_TESTS_SIM_CUPTI_H
#define GPUBENCH_TESTS_SIM_CUPTI_H

#include "bindings/cuda/profile/cupti.h"

/* What the trace says of the next kernel, beside its name and times. */
extern KernelRecord sim_next_kernel;

/* Whether SIM_CUPTI names it. */
bool sim_cupti_has_fault(const char *fault);

void sim_install_ranges(void);
void sim_count_kernel(double micros);

void sim_install_sampling(void);
void sim_sample_module(const void *image);
void sim_sample_kernel(const char *symbol);

#endif
