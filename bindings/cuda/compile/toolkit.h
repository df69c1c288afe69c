/* Finds the CUDA toolkit's libraries and headers on the machine where gpubench runs. */
#ifndef GPUBENCH_CUDA_TOOLKIT_H
#define GPUBENCH_CUDA_TOOLKIT_H

#include "bindings/base/status.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name;
    void *slot; /* a function pointer */
} ToolkitSymbol;

typedef struct {
    void *handle;
    char found_as[PATH_MAX], path[PATH_MAX]; /* before and after following links */
} ToolkitLibrary;

/* Chooses toolkits as for a driver of that version, such as 13000, whatever this machine has. */
void toolkit_assume_driver(int version);

/* The card that libraries are chosen for, from now on: its compute capability, or 0 for any. */
void toolkit_set_card(int cc);
int toolkit_card(void);

/* Call these two before Python imports any package, in a process that is to run them.
 *
 * The system's loader gives whoever asks for a library by name the first copy that was loaded. So
 * cuBLASLt and CUPTI must come from Python's own folders, if they are there: toolkit_prefer adds
 * such a folder, an entry of sys.path or an environment's prefix. But NVRTC must stay the one that
 * other workers compile with, whatever PyTorch brings: toolkit_pin_nvrtc sees to that. */
Status toolkit_prefer(const char *folder);
void toolkit_pin_nvrtc(void);

typedef struct {
    const char *stem;    /* of libSTEM.so */
    const char *package; /* the folder of its CUDA 12 wheel */
    const ToolkitSymbol *symbols;
    size_t symbol_count;
    int cc;
    /* Optional. A library that does not know the card is taken only if there is no other. */
    bool (*knows_card)(void *handle, int cc);
} ToolkitRequest;

/* Loads the library of the newest toolkit that the driver and the card can run, and its symbols. */
Status toolkit_load_for(const ToolkitRequest *request, ToolkitLibrary *library);

/* The same for the card that was set. */
Status toolkit_load(const char *stem, const char *package, const ToolkitSymbol *symbols,
                    size_t count, ToolkitLibrary *library);

/* Finds the folder that has `header`, in the toolkit of `library`; "" for none. */
void toolkit_find_headers(const ToolkitLibrary *library, const char *header, char folder[PATH_MAX]);

#endif
