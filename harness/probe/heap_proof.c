#include "probe/heap_proof.h"

#include "probe/allocation.h"
#include "probe/exemptions.h"
#include "probe/module.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__x86_64__)
#define IS_BINDING(type) ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT)
#else
#define IS_BINDING(type) ((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT)
#endif

enum {
    SAMPLE_BYTES = 16
};

/* Each takes a size first, and gives a block. */
static const char *const samples[] = {"malloc",    "calloc",    "_Znwm",           "_Znam",
                                      "mallocx",   "je_malloc", "je_mallocx",      "mi_malloc",
                                      "tc_malloc", "rpmalloc",  "scalable_malloc", NULL};

/* Text that gives an allocator away in a library that has been stripped of its symbols. */
static const struct {
    const char *allocator, *text;
} signatures[] = {
    {"jemalloc", "<jemalloc>: "},
    {"mimalloc", "mimalloc: "},
    {"tcmalloc", "TCMALLOC_LARGE_ALLOC_REPORT_THRESHOLD"},
    {"tbbmalloc", "TBB_MALLOC_USE_HUGE_PAGES"},
};

typedef struct library {
    const char *name;
    uintptr_t bias;
    const char *file;
    const Elf64_Shdr *sections;
    size_t section_count;
    bool maps;         /* it asks the kernel for memory */
    bool interposable; /* it calls an allocator of its own, but by way of the dynamic loader */
} library;

static const struct link_map *last_preloaded;
static unsigned long long loads_seen;
static uintptr_t tried[1024]; /* load biases */
static size_t tried_count;
static char doubt[320];

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names;
}

static bool is_preloaded(uintptr_t bias) {
    for (const struct link_map *map = last_preloaded; map; map = map->l_prev)
        if (map->l_addr == bias)
            return true;
    return false;
}

static void try_function(const library *self, const char *name, uintptr_t address) {
    void *(*function)(size_t, size_t) = (void *(*)(size_t, size_t))address;
    uintptr_t given = (uintptr_t)function(SAMPLE_BYTES, strcmp(name, "calloc") == 0);
    /* A wrapper may keep a header of its own in front. */
    void *made = pp_allocation_latest();
    if (made && given - (uintptr_t)made < (uintptr_t)getpagesize()) {
        if (given == (uintptr_t)made && pp_module_is_probe(address))
            free(made);
    } else if (!*doubt) {
        snprintf(doubt, sizeof doubt, "%s calls %s in a way that cannot be intercepted", self->name,
                 *name == '_' ? "operator new" : name);
    }
}

static bool makes_blocks(const char *name) {
    static const char *const words[] = {"malloc",    "calloc",      "zalloc", "realloc",
                                        "alloc_new", "mi_heap_str", NULL};
    static const char *const reports[] = {"_stats", "_conf", "_message", "_trim", "_info", NULL};
    for (const char *const *word = reports; *word; word++)
        if (strstr(name, *word))
            return false;
    for (const char *const *word = words; *word; word++)
        if (strstr(name, *word))
            return true;
    return false;
}

/* For an entry point that the probe does not stand in for. */
static bool is_unseen(const char *name, uintptr_t target) {
    pp_module module;
    if (!makes_blocks(name) || !pp_module_find(target, &module))
        return false;
    if (pp_module_is_probe(target))
        return strstr(name, "_aligned_at"); /* it only passes these on */
    return pp_exempt_allocator(target) ||
           (is_preloaded(module.bias) && strncmp(basename(module.path), "libc.", 5) != 0);
}

static void try_bindings(library *self, const Elf64_Shdr *section) {
    static const char *const mappers[] = {"mmap", "mmap64", "sbrk", "__sbrk", NULL};
    const Elf64_Shdr *table = &self->sections[section->sh_link];
    const Elf64_Sym *symbols = (const void *)(self->file + table->sh_offset);
    const char *names = self->file + self->sections[table->sh_link].sh_offset;
    const Elf64_Rela *entry = (const void *)(self->file + section->sh_offset);
    for (size_t left = section->sh_size / sizeof *entry; left; left--, entry++) {
        if (!IS_BINDING(ELF64_R_TYPE(entry->r_info)))
            continue;
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entry->r_info)];
        const char *name = names + symbol->st_name;
        uintptr_t target = *(const uintptr_t *)(self->bias + entry->r_offset);
        self->maps |= is_among(name, mappers);
        if (!is_among(name, samples)) {
            if (!*doubt && is_unseen(name, target))
                snprintf(doubt, sizeof doubt, "%s calls %s, which is not intercepted", self->name,
                         name);
            continue;
        }
        self->interposable |= symbol->st_shndx != SHN_UNDEF && *name != '_';
        /* A lazy binding that has never been used still leads into the library's own stubs. */
        pp_module module;
        if (pp_module_find(target, &module) &&
            (module.bias != self->bias || target == self->bias + symbol->st_value))
            try_function(self, name, target);
    }
}

/* The library's own functions, which it may call without asking the dynamic loader. */
static void try_definitions(const library *self, const Elf64_Shdr *table) {
    const char *names = self->file + self->sections[table->sh_link].sh_offset;
    const Elf64_Sym *symbol = (const void *)(self->file + table->sh_offset);
    for (size_t left = table->sh_size / sizeof *symbol; left; left--, symbol++)
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
            is_among(names + symbol->st_name, samples) &&
            (!self->interposable || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL))
            try_function(self, names + symbol->st_name, self->bias + symbol->st_value);
}

static void search_constants(const library *self, const Elf64_Shdr *section) {
    for (size_t i = 0; !*doubt && i < sizeof signatures / sizeof *signatures; i++)
        if (memmem(self->file + section->sh_offset, section->sh_size, signatures[i].text,
                   strlen(signatures[i].text)))
            snprintf(doubt, sizeof doubt, "%s has a private copy of %s", self->name,
                     signatures[i].allocator);
}

static void try_sections(library *self) {
    const Elf64_Shdr *section, *end = self->sections + self->section_count;
    for (section = self->sections; section < end; section++)
        if (section->sh_type == SHT_RELA && section->sh_flags & SHF_ALLOC)
            try_bindings(self, section);
    for (section = self->sections; section < end && !*doubt; section++)
        if (section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM)
            try_definitions(self, section);
    for (section = self->sections; section < end && self->maps && !self->interposable; section++)
        if (section->sh_type == SHT_PROGBITS &&
            (section->sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) == SHF_ALLOC)
            search_constants(self, section);
}

/* A file that has been replaced since it was loaded says nothing of what is in memory. */
static bool is_what_was_loaded(const char *file, size_t size, const struct dl_phdr_info *module) {
    const Elf64_Ehdr *header = (const void *)file;
    size_t table_size = module->dlpi_phnum * sizeof *module->dlpi_phdr;
    return size >= sizeof *header && header->e_phoff + table_size <= size &&
           header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) <= size &&
           memcmp(file + header->e_phoff, module->dlpi_phdr, table_size) == 0;
}

static void try_file(const struct dl_phdr_info *module) {
    struct stat status;
    int descriptor = open(module->dlpi_name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file == MAP_FAILED)
        return;
    const Elf64_Ehdr *header = (const void *)file;
    if (is_what_was_loaded(file, size, module))
        try_sections(&(library){.name = basename(module->dlpi_name),
                                .bias = module->dlpi_addr,
                                .file = file,
                                .sections = (const void *)(file + header->e_shoff),
                                .section_count = header->e_shnum});
    munmap(file, size);
}

static bool is_new(uintptr_t bias) {
    for (size_t i = 0; i < tried_count; i++)
        if (tried[i] == bias)
            return false;
    if (tried_count < sizeof tried / sizeof *tried)
        tried[tried_count++] = bias;
    return true;
}

static int try_module(struct dl_phdr_info *module, size_t size, void *loads) {
    (void)size;
    *(unsigned long long *)loads = module->dlpi_adds;
    if (*doubt || module->dlpi_adds == loads_seen)
        return 1;
    uintptr_t inside = (uintptr_t)module->dlpi_phdr;
    if (is_new(module->dlpi_addr) && !is_preloaded(module->dlpi_addr) &&
        !pp_exempt_allocator(inside) && !pp_exempt_driver(inside))
        try_file(module);
    return 0;
}

void pp_heap_proof_begin(void) {
    if (!last_preloaded)
        for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
            last_preloaded = map;
}

const char *pp_heap_proof_run(void) {
    unsigned long long loads = 0;
    if (last_preloaded)
        dl_iterate_phdr(try_module, &loads);
    loads_seen = loads;
    if (!*doubt)
        return NULL;
    pp_exempt_every_mapping();
    return doubt;
}
