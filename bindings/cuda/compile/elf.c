#include "bindings/cuda/compile/elf.h"

#include <string.h>

Elf64_Ehdr elf_header(const char *image) {
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    return header;
}

Elf64_Shdr elf_section(const char *image, size_t index) {
    Elf64_Shdr section;
    memcpy(&section, image + elf_header(image).e_shoff + index * sizeof section, sizeof section);
    return section;
}

/* Of NVIDIA's own types of section, only the two that hold records are known to have bytes. */
static bool has_bytes(Elf64_Shdr section) {
    enum { INFO = SHT_LOPROC, COMPAT = SHT_LOPROC + 0x86 };
    return section.sh_type != SHT_NOBITS && (section.sh_type <= INFO || section.sh_type == COMPAT);
}

static bool within(size_t offset, size_t length, size_t size) {
    return offset <= size && length <= size - offset;
}

bool elf_is_whole(const char *image, size_t size) {
    Elf64_Ehdr header = elf_header(image);
    if (!within(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), size) ||
        header.e_shstrndx >= header.e_shnum ||
        !within(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), size))
        return false;
    Elf64_Shdr names = elf_section(image, header.e_shstrndx);
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section = elf_section(image, i);
        if (section.sh_name >= names.sh_size ||
            (has_bytes(section) && !within(section.sh_offset, section.sh_size, size)))
            return false;
    }
    return has_bytes(names);
}

size_t elf_size(const char *image) {
    Elf64_Ehdr header = elf_header(image);
    size_t end = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section = elf_section(image, i);
        if (has_bytes(section) && section.sh_offset + section.sh_size > end)
            end = section.sh_offset + section.sh_size;
    }
    return end;
}

Elf64_Shdr elf_find_section(const char *image, const char *prefix, const char *name) {
    Elf64_Ehdr header = elf_header(image);
    const char *names = image + elf_section(image, header.e_shstrndx).sh_offset;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section = elf_section(image, i);
        const char *own = names + section.sh_name;
        if (strncmp(own, prefix, strlen(prefix)) == 0 && strcmp(own + strlen(prefix), name) == 0)
            return section;
    }
    return (Elf64_Shdr){0};
}

const char *elf_bytes(const char *image, Elf64_Shdr section) {
    return section.sh_type != SHT_NULL && has_bytes(section) ? image + section.sh_offset : NULL;
}

ElfTable elf_table(const char *image, uint32_t type) {
    size_t count = elf_header(image).e_shnum;
    for (size_t i = 0; i < count; i++) {
        Elf64_Shdr section = elf_section(image, i);
        if (section.sh_type != type || section.sh_link >= count)
            continue;
        Elf64_Shdr strings = elf_section(image, section.sh_link);
        return (ElfTable){elf_bytes(image, section), elf_bytes(image, strings), section.sh_size,
                          strings.sh_size};
    }
    return (ElfTable){0};
}

bool elf_record(const ElfTable *table, size_t index, void *record, size_t size) {
    if (!table->records || index >= table->size / size)
        return false;
    memcpy(record, table->records + index * size, size);
    return true;
}

const char *elf_string(const ElfTable *table, size_t offset) {
    bool is_within = table->strings && offset < table->strings_size &&
                     memchr(table->strings + offset, '\0', table->strings_size - offset);
    return is_within ? table->strings + offset : NULL;
}
