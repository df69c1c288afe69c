/* The simulated card's PC sampling. SIM_SAMPLES lists OFFSET:REASON:COUNT,... and each launch gets
 * those samples. As on a card, code that was loaded before sampling was enabled gets none.
 * SIM_CUPTI=no-sampling refuses it, and SIM_CUPTI=sampling-crashes ends the process. */
#include "bindings/cuda/compile/elf.h"
#include "bindings/cuda/profile/lines/pc_sampling.h"
#include "tests/support/sim.h"
#include "tests/support/sim_cupti.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

enum { MOST_CUBINS = 8 };
enum { MOST_RECORDS = 4096, NAME_SIZE = 256, NOT_SUPPORTED = 27, RECORDS_AT_ONCE = 3 };

static const char *const reasons[] = {"selected", "long_scoreboard", "long_scoreboard_not_issued"};
enum { REASONS = sizeof reasons / sizeof *reasons, FIRST_NUMBER = 10 };

static struct {
    Callback *callback;
    bool is_enabled, is_started;
    uint32_t modules;
    LoadedModule cubins[MOST_CUBINS]; /* copies of the latest since sampling was enabled */
    struct {
        char symbol[NAME_SIZE];
        uint64_t module, offset;
        PcStall stall;
    } records[MOST_RECORDS];
    size_t count, given;
} state;

void sim_sample_module(const void *image) {
    if (!state.is_enabled || memcmp(image, ELFMAG, SELFMAG) != 0)
        return;
    Elf64_Ehdr header = elf_header(image);
    size_t size = MAX(elf_size(image), header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
    LoadedModule module = {++state.modules, size, image};
    state.callback(NULL, DOMAIN_RESOURCE, RESOURCE_MODULE_LOADED,
                   &(ResourceEvent){.module = &module});
    LoadedModule *copy = &state.cubins[module.id % MOST_CUBINS];
    free((void *)copy->image);
    *copy = (LoadedModule){module.id, size, memcpy(malloc(size), image, size)};
}

/* 0 if no cubin has the symbol. */
static uint64_t module_of(const char *symbol) {
    for (uint32_t age = 0; age < MOST_CUBINS && age < state.modules; age++) {
        const LoadedModule *cubin = &state.cubins[(state.modules - age) % MOST_CUBINS];
        if (memmem(cubin->image, cubin->size, symbol, strlen(symbol) + 1))
            return XXH32(cubin->image, cubin->size, 0);
    }
    return 0;
}

void sim_sample_kernel(const char *symbol) {
    uint64_t module = state.is_started ? module_of(symbol) : 0;
    if (!module)
        return;
    for (char *text = getenv("SIM_SAMPLES"); text && *text && state.count < MOST_RECORDS;) {
        snprintf(state.records[state.count].symbol, NAME_SIZE, "%s", symbol);
        state.records[state.count].module = module;
        state.records[state.count].offset = strtoul(text, &text, 0);
        size_t length = strcspn(++text, ":");
        uint32_t reason = 0;
        while (reason + 1 < REASONS &&
               (strlen(reasons[reason]) != length || strncmp(reasons[reason], text, length) != 0))
            reason++;
        uint32_t count = (uint32_t)strtoul(text + length + 1, &text, 0);
        state.records[state.count++].stall = (PcStall){FIRST_NUMBER + reason, count};
        text += *text == ',';
    }
}

static int subscribe(void **subscriber, Callback *callback, void *unused) {
    *subscriber = &state;
    state.callback = callback;
    return 0;
}

static int enable_callback(uint32_t enable, void *subscriber, uint32_t domain, uint32_t number) {
    return 0;
}

static int digest(CubinDigest *call) {
    call->digest = XXH32(call->cubin, call->bytes, 0);
    return 0;
}

static int enable(CuptiPCSamplingEnable *call) {
    state.is_enabled = !sim_cupti_has_fault("no-sampling");
    sim_count(state.is_enabled);
    return state.is_enabled ? 0 : NOT_SUPPORTED;
}

static int disable(CuptiPCSamplingDisable *call) {
    sim_count(-state.is_enabled);
    state.is_enabled = false;
    return 0;
}

static int count_reasons(CuptiPCSamplingGetNumStallReasons *call) {
    *call->count = REASONS;
    return 0;
}

static int list_reasons(CuptiPCSamplingGetStallReasons *call) {
    for (uint32_t i = 0; i < REASONS; i++) {
        call->numbers[i] = FIRST_NUMBER + i;
        snprintf(call->names[i], NAME_SIZE / 2, "smsp__pcsamp_warps_issue_stalled_%s", reasons[i]);
    }
    return 0;
}

static int configure(CuptiPCSamplingSetConfigurationAttribute *call) {
    return 0;
}

static int start(CuptiPCSamplingStart *call) {
    if (sim_cupti_has_fault("sampling-crashes"))
        abort();
    state.is_started = true;
    state.count = state.given = 0;
    return 0;
}

static int stop(CuptiPCSamplingStop *call) {
    state.is_started = false;
    return 0;
}

static int get_data(CuptiPCSamplingGetData *call) {
    PcBuffer *buffer = call->buffer;
    for (buffer->count = 0; buffer->count < RECORDS_AT_ONCE && state.given < state.count;
         state.given++) {
        PcRecord *record = &buffer->records[buffer->count++];
        record->module = state.records[state.given].module;
        record->symbol = state.records[state.given].symbol;
        record->offset = state.records[state.given].offset;
        record->stalls[0] = state.records[state.given].stall;
        record->count = 1;
    }
    buffer->remaining = state.count - state.given;
    return 0;
}

/* NOLINTEND(misc-unused-parameters) */

void sim_install_sampling(void) {
    pc_sampling = (PcSampling){enable, disable,  count_reasons, list_reasons, configure,      start,
                               stop,   get_data, digest,        subscribe,    enable_callback};
}
