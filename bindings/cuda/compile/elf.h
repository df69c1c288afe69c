/* Reads a 64-bit ELF file in memory: a cubin, or a shared library. Records are copied out, as an
 * image has no particular alignment. */
#ifndef GPUBENCH_CUDA_ELF_H
#define GPUBENCH_CUDA_ELF_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

/* The image must be at least as long as the header. */
Elf64_Ehdr elf_header(const char *image);

/* Whether all that its headers describe lies within `size`. The functions below rely on that. */
bool elf_is_whole(const char *image, size_t size);

/* How far its sections and their headers reach. */
size_t elf_size(const char *image);

Elf64_Shdr elf_section(const char *image, size_t index);

/* The section named `prefix` followed by `name`. Its type is SHT_NULL if there is none. */
Elf64_Shdr elf_find_section(const char *image, const char *prefix, const char *name);

/* NULL for a section that has no bytes in the file, as a .bss or a kernel's shared memory. */
const char *elf_bytes(const char *image, Elf64_Shdr section);

/* A section of records, such as symbols, together with the strings that they refer to. */
typedef struct {
    const char *records, *strings;
    size_t size, strings_size;
} ElfTable;

/* The first section of that type, such as SHT_SYMTAB. It is empty if there is none. */
ElfTable elf_table(const char *image, uint32_t type);

/* Copies record number `index`, of `size` bytes. False past the last. */
bool elf_record(const ElfTable *table, size_t index, void *record, size_t size);

/* NULL unless the string lies wholly within the table. */
const char *elf_string(const ElfTable *table, size_t offset);

#endif
