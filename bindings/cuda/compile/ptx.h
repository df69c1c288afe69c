/* Reads the declarations of kernels in PTX text. */
#ifndef GPUBENCH_CUDA_PTX_H
#define GPUBENCH_CUDA_PTX_H

#include "bindings/base/compiled.h"

#define PTX_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$%"
#define PTX_SPACES " \t\r\n\f\v"

/* Overwrites comments and quoted strings, which may hold anything, with spaces. */
void ptx_blank_comments(char *text);

/* Copies the architecture of the .target directive, such as "sm_90a"; "" for none. */
void ptx_target(const char *text, char arch[ARCH_LONGEST]);

/* Where the parameters of the kernel `symbol` begin, in text that was blanked; NULL for none. */
const char *ptx_find_parameters(const char *text, const char *symbol);

/* Reads the parameter at `*at`, and moves on to the next one. False after the last. */
bool ptx_next_parameter(const char **at, Parameter *parameter);

#endif
