#include "bindings/cuda/compile/cubin.h"

#include "bindings/cuda/compile/elf.h"
#include "bindings/cuda/compile/image.h"

/* A record is a form, a type and 16 bits: its value, or the length of a body that follows. */
enum { FORM_WITH_BODY = 4, RECORD_HEAD = 4 };
enum {
    RECORD_BOUNDS = 0x05,
    RECORD_EXACT_TARGET = 0x09, /* in .nv.compat */
    RECORD_FRAME = 0x11,
    RECORD_STACK = 0x12,
    RECORD_PARAMETER = 0x17,
    RECORD_REGISTERS = 0x2F,
    RECORD_LARGE_PARAMETER = 0x45, /* of a kernel whose parameters pass 4 KiB */
    RECORD_BARRIERS = 0x4C,
};

/* CUDA 12 writes the old layout up to sm_90. */
enum { OLD_LAYOUT = 7, NEW_LAYOUT = 8 };
enum { OLD_EXACT_FLAG = 0x800, NEW_EXACT_FLAG = 0x8 };
enum { MOST_REGISTERS = 255, RESERVED_SHARED = 1024 };

typedef struct {
    const char *at;
    size_t left;
    int type;
    uint32_t words[3]; /* of the latest record; zeros beyond its end */
} Records;

static Records records_of(const char *image, const char *prefix, const char *name) {
    Records records = {0};
    records.at = cubin_section(image, prefix, name, &records.left);
    return records;
}

static bool next_record(Records *records) {
    if (!records->at || records->left < RECORD_HEAD)
        return false;
    uint16_t value = 0;
    memcpy(&value, records->at + 2, sizeof value);
    size_t length = records->at[0] == FORM_WITH_BODY ? value : 0;
    if (length > records->left - RECORD_HEAD)
        return false;
    records->type = (unsigned char)records->at[1];
    memset(records->words, 0, sizeof records->words);
    records->words[0] = length ? 0 : value;
    memcpy(records->words, records->at + RECORD_HEAD,
           length < sizeof records->words ? length : sizeof records->words);
    records->at += RECORD_HEAD + length;
    records->left -= RECORD_HEAD + length;
    return true;
}

Target cubin_target(const char *image) {
    Elf64_Ehdr header = elf_header(image);
    if (header.e_ident[EI_ABIVERSION] == OLD_LAYOUT)
        return (Target){(int)(header.e_flags & 0xFF), header.e_flags & OLD_EXACT_FLAG};
    if (header.e_ident[EI_ABIVERSION] != NEW_LAYOUT)
        return (Target){0};
    Target target = {(int)(header.e_flags >> 8 & 0xFF), header.e_flags & NEW_EXACT_FLAG};
    for (Records records = records_of(image, ".nv.compat", ""); next_record(&records);)
        target.is_exact |= records.type == RECORD_EXACT_TARGET && records.words[0];
    return target;
}

/* The stack size includes the frames of the functions that it calls, and is all ones if they
 * recurse. */
static void read_common_records(const char *image, const char *symbol, CubinKernel *kernel) {
    size_t index = cubin_symbol(image, symbol, &(size_t){0});
    for (Records records = records_of(image, ".nv.info", ""); next_record(&records);) {
        uint32_t value = records.words[1];
        if (records.words[0] != index || value > INT32_MAX)
            continue;
        bool is_local = records.type == RECORD_FRAME || records.type == RECORD_STACK;
        if (records.type == RECORD_REGISTERS && value <= MOST_REGISTERS)
            kernel->registers = (int)value;
        else if (is_local && (int)value > kernel->local_bytes)
            kernel->local_bytes = (int)value;
    }
}

/* From sm_90 on, the linker counts the driver's reserved shared memory as part of the kernel's. */
static int shared_bytes(const char *image, const char *symbol) {
    size_t size = 0;
    cubin_section(image, ".nv.shared.", symbol, &size);
    bool has_reserved = cubin_target(image).cc >= 90 && elf_header(image).e_type == ET_EXEC;
    return (int)(has_reserved && size >= RESERVED_SHARED ? size - RESERVED_SHARED : size);
}

CubinKernel cubin_kernel(const char *image, const char *symbol) {
    CubinKernel kernel = {.shared_bytes = shared_bytes(image, symbol)};
    read_common_records(image, symbol, &kernel);
    if (elf_header(image).e_ident[EI_ABIVERSION] == OLD_LAYOUT)
        kernel.barriers = (int)(elf_find_section(image, ".text.", symbol).sh_flags >> 20 & 0x7F);
    for (Records records = records_of(image, ".nv.info.", symbol); next_record(&records);) {
        const uint32_t *words = records.words;
        if (records.type == RECORD_BOUNDS)
            kernel.most_threads = (int)(words[0] * words[1] * words[2]);
        else if (records.type == RECORD_BARRIERS)
            kernel.barriers = (int)(words[0] & 0xFF);
    }
    return kernel;
}

bool cubin_parameter(const char *image, const char *symbol, size_t index, size_t *offset,
                     size_t *bytes) {
    for (Records records = records_of(image, ".nv.info.", symbol); next_record(&records);) {
        bool is_large = records.type == RECORD_LARGE_PARAMETER;
        if ((is_large || records.type == RECORD_PARAMETER) &&
            (records.words[1] & 0xFFFF) == index) {
            *offset = records.words[1] >> 16;
            *bytes = is_large ? records.words[2] & 0xFFFF : records.words[2] >> 18;
            return true;
        }
    }
    return false;
}
