#include "probe/memory/loaded_code.h"

#include "probe/binary/mixed_code.h"
#include "probe/kernel.h"
#include "probe/lock.h"
#include "probe/memory/member_calls.h"
#include "probe/memory/order.h"
#include "probe/memory/string_calls.h"
#include "probe/memory/unseen_calls.h"
#include "probe/owner.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MOST_FILES = 1024 /* any others count as unseen */
};

typedef struct relocations {
    const ElfW(Rela) * entries;
    size_t count;
} relocations;

typedef struct file {
    pp_range range;
    pp_code_kind kind;
    bool has_hooks;
    bool pending;            /* its calls are still to be redirected */
    bool calls_through_data; /* as with -fno-plt */
    const char *path;
    uintptr_t bias;
    const ElfW(Dyn) * dynamic;
    pp_range read_only; /* since it was relocated */
    pp_mixed_file code;
} file;

static pp_lock lock;
static file files[MOST_FILES];
static size_t file_count;
static unsigned long long loads, unloads;

static uintptr_t dynamic_value(const file *loaded, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = loaded->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader adds the bias to some entries and not to others. */
static const void *dynamic_table(const file *loaded, ElfW(Sxword) tag) {
    uintptr_t value = dynamic_value(loaded, tag);
    return (const void *)(!value || pp_range_holds(loaded->range, value) ? value
                                                                         : value + loaded->bias);
}

static relocations call_relocations(const file *loaded) {
    return (relocations){dynamic_table(loaded, DT_JMPREL),
                         dynamic_value(loaded, DT_PLTRELSZ) / sizeof(ElfW(Rela))};
}

/* Those that need no symbol come first. */
static relocations data_relocations(const file *loaded) {
    const ElfW(Rela) *entries = dynamic_table(loaded, DT_RELA);
    size_t relative = dynamic_value(loaded, DT_RELACOUNT);
    return (relocations){entries ? entries + relative : NULL,
                         dynamic_value(loaded, DT_RELASZ) / sizeof *entries - relative};
}

/* Returns where the address of the first such symbol is kept, or 0. */
static uintptr_t imports(const file *loaded, relocations table, const char *prefix) {
    const ElfW(Sym) *symbols = dynamic_table(loaded, DT_SYMTAB);
    const char *names = dynamic_table(loaded, DT_STRTAB);
    size_t length = strlen(prefix);
    for (size_t index = 0; symbols && table.entries && index < table.count; index++) {
        const char *name = names + symbols[ELF64_R_SYM(table.entries[index].r_info)].st_name;
        if (strncmp(name, prefix, length) == 0)
            return loaded->bias + table.entries[index].r_offset;
    }
    return 0;
}

/* Level Zero's loader only passes calls on to the simulator, and hwloc uses only mutexes. */
static bool is_known(const file *loaded) {
    static const char *const prefixes[] = {"libc.so",  "libm.so",   "libpthread.",  "libdl.",
                                           "librt.",   "ld-linux",  "libstdc++.",   "libc++",
                                           "libgcc_s", "libunwind", "libze_loader", "linux-vdso",
                                           "libhwloc."};
    for (size_t index = 0; index < sizeof prefixes / sizeof prefixes[0]; index++)
        if (strncmp(basename(loaded->path), prefixes[index], strlen(prefixes[index])) == 0)
            return true;
    return pp_range_holds(loaded->range, (uintptr_t)files) ||
           imports(loaded, call_relocations(loaded), "pp_owner_swap") ||
           imports(loaded, call_relocations(loaded), "pp_sim_");
}

/* With -fno-plt, calls go through the entries for data. */
static void classify(file *loaded) {
    const relocations tables[] = {call_relocations(loaded), data_relocations(loaded)};
    loaded->calls_through_data = !imports(loaded, tables[0], "__tsan_init");
    relocations calls = tables[loaded->calls_through_data];
    loaded->has_hooks = imports(loaded, calls, "__tsan_init");
    loaded->kind = is_known(loaded)    ? PP_CODE_KNOWN
                   : loaded->has_hooks ? PP_CODE_INSTRUMENTED
                                       : PP_CODE_UNSEEN;
    if (loaded->kind != PP_CODE_INSTRUMENTED)
        return;
    loaded->pending = true;
    loaded->code.entry_hook = imports(loaded, calls, "__tsan_func_entry");
    pp_order_matters = true;
}

static const file *file_at(uintptr_t address) {
    for (const file *loaded = files; loaded < files + file_count; loaded++)
        if (pp_range_holds(loaded->range, address))
            return loaded;
    return NULL;
}

static int add_file(struct dl_phdr_info *module, size_t size, void *changed) {
    (void)size;
    if (!*(bool *)changed && module->dlpi_adds == loads && module->dlpi_subs == unloads)
        return 1;
    file_count = module->dlpi_subs == unloads ? file_count : 0;
    loads = module->dlpi_adds;
    unloads = module->dlpi_subs;
    *(bool *)changed = true;
    file loaded = {{UINTPTR_MAX, 0}, .path = module->dlpi_name, .bias = module->dlpi_addr};
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        pp_range range = {loaded.bias + part->p_vaddr, loaded.bias + part->p_vaddr + part->p_memsz};
        if (part->p_type == PT_LOAD && part->p_flags & PF_W)
            loaded.code.writable = range;
        if (part->p_type == PT_GNU_EH_FRAME)
            loaded.code.functions = (const void *)range.start;
        else if (part->p_type == PT_LOAD)
            loaded.range =
                (pp_range){MIN(loaded.range.start, range.start), MAX(loaded.range.end, range.end)};
        else if (part->p_type == PT_DYNAMIC)
            loaded.dynamic = (const void *)range.start;
        else if (part->p_type == PT_GNU_RELRO)
            loaded.read_only = range;
    }
    if (loaded.range.end && !file_at(loaded.range.start) && file_count < MOST_FILES) {
        classify(&loaded);
        files[file_count++] = loaded;
    }
    return 0;
}

static const char *version_needed(const file *loaded, size_t symbol) {
    const ElfW(Versym) *versions = dynamic_table(loaded, DT_VERSYM);
    const char *need = dynamic_table(loaded, DT_VERNEED);
    for (size_t left = dynamic_value(loaded, DT_VERNEEDNUM); versions && left > 0; left--) {
        const ElfW(Verneed) *library = (const void *)need;
        const char *place = need + library->vn_aux;
        for (unsigned index = 0; index < library->vn_cnt; index++) {
            const ElfW(Vernaux) *version = (const void *)place;
            if (version->vna_other == versions[symbol])
                return (const char *)dynamic_table(loaded, DT_STRTAB) + version->vna_name;
            place += version->vna_next;
        }
        need += library->vn_next;
    }
    return NULL;
}

/* Returns a handle on the first library that defines the function, or null. */
static void *open_definer(const char *name) {
    for (const file *loaded = files; loaded < files + file_count; loaded++) {
        void *handle =
            strchr(loaded->path, '/') ? dlopen(loaded->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (handle && pp_range_holds(loaded->range, (uintptr_t)dlsym(handle, name)))
            return handle;
        if (handle)
            dlclose(handle);
    }
    return NULL;
}

/* Finds what the loader would, at a function's first call. The probe's own have no versions. If a
 * program at a fixed address takes a function's address, dlsym gives only the program's own stub.
 */
static uintptr_t bind(const file *loaded, size_t symbol, const char *name, bool has_own_stub) {
    const char *version = version_needed(loaded, symbol);
    void *scope = has_own_stub ? open_definer(name) : RTLD_DEFAULT, *function = dlsym(scope, name);
    if (!function && scope == RTLD_DEFAULT &&
        (scope = dlopen(loaded->path, RTLD_LAZY | RTLD_NOLOAD)))
        function = dlsym(scope, name);
    const file *newest = file_at((uintptr_t)function);
    void *exact = version && newest ? dlvsym(scope, name, version) : NULL;
    if (scope != RTLD_DEFAULT)
        dlclose(scope);
    dlerror();
    return (uintptr_t)(exact && file_at((uintptr_t)exact) == newest ? exact : function);
}

/* Returns 0 if the call is to be left as it is. */
static uintptr_t redirection(const file *loaded, const ElfW(Rela) * entry, uintptr_t target) {
    size_t index = ELF64_R_SYM(entry->r_info);
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)dynamic_table(loaded, DT_SYMTAB) + index;
    const char *name = (const char *)dynamic_table(loaded, DT_STRTAB) + symbol->st_name;
    int type = ELF64_ST_TYPE(symbol->st_info);
    if (!*name || entry->r_addend || (type != STT_FUNC && type != STT_NOTYPE) ||
        strncmp(name, "__tsan_", strlen("__tsan_")) == 0)
        return 0;
    if (pp_string_call_for(name))
        return (uintptr_t)pp_string_call_for(name);
    if (pp_range_holds(loaded->range, target))
        target = bind(loaded, index, name, symbol->st_shndx == SHN_UNDEF && symbol->st_value);
    const file *callee = file_at(target);
    if (!callee || callee->kind == PP_CODE_INSTRUMENTED)
        return 0;
    pp_order_guarded_callbacks |= pp_unseen_takes_callbacks(name);
    if (callee->kind == PP_CODE_KNOWN && !pp_unseen_is_library_call(name))
        return pp_member_call_for(name, target);
    uintptr_t stub = pp_unseen_stub_for(target);
    pp_order_incomplete |= !stub;
    return stub;
}

/* A function whose address is taken is also called through the entry for that, which must stay as
 * it is so that pointers compare equal. */
static uintptr_t stand_in_at(const void *context, uintptr_t slot) {
    const file *loaded = context;
    relocations calls = call_relocations(loaded), data = data_relocations(loaded);
    if (loaded->calls_through_data || !calls.entries || !data.entries ||
        slot - (loaded->bias + calls.entries[0].r_offset) < calls.count * sizeof slot)
        return 0;
    for (const ElfW(Rela) *entry = data.entries; entry < data.entries + data.count; entry++)
        if (loaded->bias + entry->r_offset == slot &&
            ELF64_R_TYPE(entry->r_info) == R_X86_64_GLOB_DAT)
            return redirection(loaded, entry, *(const uintptr_t *)slot);
    return 0;
}

static void redirect_calls(const file *loaded, relocations calls) {
    uintptr_t page = (uintptr_t)getpagesize(), start = loaded->read_only.start / page * page;
    size_t size = loaded->read_only.end / page * page - start;
    if (pp_kernel_call(SYS_mprotect, start, size, PROT_READ | PROT_WRITE) != 0) {
        pp_order_incomplete = true;
        return;
    }
    for (const ElfW(Rela) *entry = calls.entries; entry < calls.entries + calls.count; entry++) {
        uintptr_t *slot = (uintptr_t *)(loaded->bias + entry->r_offset);
        uintptr_t other = redirection(loaded, entry, *slot);
        if (other)
            *slot = other;
    }
    pp_kernel_call(SYS_mprotect, start, size, PROT_READ);
}

/* Before any fork server starts, so that trials need not each do it. */
__attribute__((constructor)) void pp_code_survey(void) {
    pp_owner owner = pp_owner_swap(PP_OWNER_HARNESS);
    pp_lock_acquire(&lock);
    dl_iterate_phdr(add_file, &(bool){false});
    for (file *loaded = files; loaded < files + file_count; loaded++) {
        if (!loaded->pending)
            continue;
        redirect_calls(loaded, call_relocations(loaded));
        if (loaded->calls_through_data)
            redirect_calls(loaded, data_relocations(loaded));
        loaded->code.stand_in_at = stand_in_at;
        loaded->code.context = loaded;
        loaded->code.range = loaded->range;
        loaded->code.stub_for = pp_unseen_stub_for;
        pp_order_incomplete |= loaded->code.entry_hook && !pp_mixed_code_redirect(&loaded->code);
        loaded->pending = false;
    }
    pp_lock_release(&lock);
    pp_owner_swap(owner);
}

/* A call that is unbound leads back into its own file. What is not found is left to the loader. */
static void bind_calls(const file *loaded) {
    relocations calls = call_relocations(loaded);
    const ElfW(Sym) *symbols = dynamic_table(loaded, DT_SYMTAB);
    const char *names = dynamic_table(loaded, DT_STRTAB);
    for (size_t index = 0; symbols && calls.entries && index < calls.count; index++) {
        uintptr_t *slot = (uintptr_t *)(loaded->bias + calls.entries[index].r_offset);
        size_t number = ELF64_R_SYM(calls.entries[index].r_info);
        const ElfW(Sym) *symbol = &symbols[number];
        bool is_defined = symbol->st_shndx != SHN_UNDEF;
        if (!number || (!is_defined && symbol->st_value) ||
            ELF64_ST_TYPE(symbol->st_info) == STT_TLS || !pp_range_holds(loaded->range, *slot) ||
            pp_range_holds(loaded->read_only, (uintptr_t)slot))
            continue;
        uintptr_t function = bind(loaded, number, names + symbol->st_name, false);
        /* One of its own may be wanted in an older version, unless the probe takes its place. */
        if (function && (!is_defined || pp_module_is_probe(function)))
            *slot = function;
    }
}

/* Only of the program and the known libraries: another may have been opened to look for its
 * functions in an order of its own. */
void pp_code_bind_calls(void) {
    pp_code_survey();
    pp_owner owner = pp_owner_swap(PP_OWNER_HARNESS);
    for (const file *loaded = files; loaded < files + file_count; loaded++)
        if (!*loaded->path || loaded->kind == PP_CODE_KNOWN)
            bind_calls(loaded);
    pp_owner_swap(owner);
}

pp_code_kind pp_code_kind_at(uintptr_t address) {
    if (!file_at(address))
        pp_code_survey();
    const file *loaded = file_at(address);
    return loaded ? loaded->kind : PP_CODE_UNSEEN;
}

bool pp_code_has_hooks(uintptr_t address) {
    const file *loaded = file_at(address);
    return loaded && loaded->has_hooks;
}

bool pp_code_guards_callbacks(uintptr_t address) {
    return pp_order_guarded_callbacks && !pp_module_is_probe(address) &&
           pp_code_kind_at(address) == PP_CODE_KNOWN;
}
