/* The bytes of these instructions also occur inside others, and in data. So they count only in a
 * function that the unwinding tables know, and that decodes exactly from its start to its end. */
#include "probe/binary/patches.h"

#include "probe/binary/functions.h"
#include "probe/binary/instruction.h"
#include "probe/crash.h"
#include "probe/kernel.h"
#include "probe/memory/loaded_code.h"
#include "probe/mix.h"
#include "probe/module.h"

#include <emmintrin.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    MOST_MODULES = 512,
    MOST_LIFTED = 16,
};

static struct {
    uint64_t list;              /* a hash of the loader's */
    unsigned long long unloads; /* its count */
    uint32_t count;
    uintptr_t modules[MOST_MODULES];
} patched;
static _Atomic bool any_removed;
static uint8_t *lifted[MOST_LIFTED];
static uint32_t lifted_count;

bool pp_is_system_code(uintptr_t address) {
    pp_module module, c_library;
    return pp_module_find(address, &module) &&
           pp_module_find((uintptr_t)gnu_get_libc_version(), &c_library) &&
           (module.bias == c_library.bias || (module.bias && module.bias == getauxval(AT_BASE)));
}

/* The page stays writable, so that lifting a patch needs no system call. */
static void patch(uint8_t *site, uint8_t byte) {
    if (*site != byte && pp_kernel_call(SYS_mprotect, (uintptr_t)site / PAGE * PAGE, PAGE,
                                        PROT_READ | PROT_WRITE | PROT_EXEC) == 0)
        *site = byte;
}

/* Returns whether it decodes. */
static bool walk_function(pp_range function, bool patches) {
    uint8_t *code = (uint8_t *)function.start;
    while ((uintptr_t)code < function.end) {
        pp_instruction instruction = pp_instruction_decode(code);
        if (instruction.kind == PP_INSTRUCTION_INVALID)
            return false;
        if (patches && instruction.kind == PP_INSTRUCTION_PAUSE)
            patch(code, PP_TRAPPED_PAUSE);
        if (patches && instruction.kind == PP_INSTRUCTION_TIME_STAMP)
            patch(code, PP_TRAPPED_TIME_STAMP);
        code += instruction.length;
    }
    return (uintptr_t)code == function.end;
}

static __m128i pairs_at(const uint8_t *code, uint8_t first, uint8_t second) {
    return _mm_and_si128(
        _mm_cmpeq_epi8(_mm_loadu_si128((const void *)code), _mm_set1_epi8((char)first)),
        _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(code + 1)), _mm_set1_epi8((char)second)));
}

/* A bit for each of 16 addresses at which one of the instructions may start. */
static unsigned candidates_at(const uint8_t *code) {
    __m128i stamps = _mm_or_si128(
        pairs_at(code, PP_ESCAPE, 0x31),
        _mm_and_si128(pairs_at(code, PP_ESCAPE, 0x01), pairs_at(code + 1, 0x01, 0xf9)));
    return (unsigned)_mm_movemask_epi8(_mm_or_si128(stamps, pairs_at(code, PP_PAUSE_PREFIX, 0x90)));
}

static void patch_segment(const pp_function_table *table, pp_range segment) {
    uintptr_t done = 0, mapped = (segment.end + PAGE - 1) / PAGE * PAGE;
    for (uintptr_t at = segment.start; at < segment.end && at + sizeof(__m128i) + 2 <= mapped;
         at += sizeof(__m128i))
        for (unsigned found = candidates_at((const uint8_t *)at); found; found &= found - 1) {
            uintptr_t site = at + (unsigned)__builtin_ctz(found);
            pp_range function = site < done ? (pp_range){0} : pp_function_at(table, site);
            if (function.start < segment.start || function.end > segment.end)
                continue;
            done = function.end;
            if (walk_function(function, false))
                walk_function(function, true);
        }
}

/* Instrumented code's loops are made of steps already. */
static void patch_module(const struct dl_phdr_info *module) {
    const pp_function_table *table = NULL;
    const ElfW(Phdr) *end = module->dlpi_phdr + module->dlpi_phnum;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < end; segment++)
        if (segment->p_type == PT_GNU_EH_FRAME)
            table = (const void *)(module->dlpi_addr + segment->p_vaddr);
    if (!pp_function_table_is_usable(table) || module->dlpi_addr == getauxval(AT_SYSINFO_EHDR) ||
        pp_code_has_hooks((uintptr_t)table))
        return;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < end; segment++) {
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags == (PF_R | PF_X) &&
            !pp_module_is_probe(start) && !pp_is_system_code(start))
            patch_segment(table, (pp_range){start, start + segment->p_filesz});
    }
}

static int visit_module(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    (void)context;
    if (module->dlpi_subs != patched.unloads)
        patched.count = 0;
    patched.unloads = module->dlpi_subs;
    for (uint32_t index = 0; index < patched.count; index++)
        if (patched.modules[index] == (uintptr_t)module->dlpi_phdr)
            return 0;
    if (patched.count < MOST_MODULES)
        patched.modules[patched.count++] = (uintptr_t)module->dlpi_phdr;
    patch_module(module);
    return 0;
}

/* The loader's lock is taken only if something is new, since a parked thread could hold it. */
void pp_patches_apply(void) {
    uint64_t list = 0;
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        list = pp_mix(list, (uintptr_t)map->l_ld);
    if (atomic_exchange(&any_removed, false))
        patched.count = 0;
    if (!patched.count || list != patched.list) {
        pp_code_survey();
        dl_iterate_phdr(visit_module, NULL);
    }
    patched.list = list;
}

void pp_patches_lift(uint8_t *site) {
    if (lifted_count == MOST_LIFTED)
        return;
    lifted[lifted_count++] = site;
    *site = PP_SKIPPED_PAUSE;
}

static bool restore(void *site) {
    uint8_t *code = site;
    if (code[0] == PP_SKIPPED_PAUSE && code[1] == 0x90)
        code[0] = PP_TRAPPED_PAUSE;
    return true;
}

/* A library may spin in its destructor, and be gone by now. */
void pp_patches_restore(void) {
    while (lifted_count)
        pp_crash_attempt(restore, lifted[--lifted_count]);
}

void pp_patches_remove(uint8_t *site) {
    any_removed = true;
    __atomic_store_n(site, site[1] == 0x90 ? PP_PAUSE_PREFIX : PP_ESCAPE, __ATOMIC_RELAXED);
}
