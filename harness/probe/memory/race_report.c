#include "probe/memory/race_report.h"

#include "probe/block.h"
#include "probe/finding.h"
#include "probe/memory/order.h"
#include "probe/module.h"

static const char *noun_for(bool writes, bool atomic) {
    if (atomic)
        return writes ? "an atomic store" : "an atomic load";
    return writes ? "a write" : "a read";
}

static const pp_thread *owner_of_stack(uintptr_t address) {
    for (uint32_t index = 0; index < pp_the_run.live_count; index++)
        if (pp_range_holds(pp_the_run.live[index]->stack, address))
            return pp_the_run.live[index];
    return NULL;
}

static void note_memory(uintptr_t address) {
    pp_module module;
    const pp_thread *owner = owner_of_stack(address);
    const pp_block *block = NULL;
    if (pp_module_find(address, &module))
        pp_finding_note(&(pp_stack){1, {address}}, "the memory is static, at");
    else if (owner)
        pp_finding_note(NULL, "the memory is on the stack of thread %u, or is its thread-local",
                        owner->number);
    else if ((block = pp_block_around((const void *)address)))
        pp_finding_note(block->site->stack,
                        "the memory is at offset %zu in a heap block of %zu bytes, allocated at",
                        (size_t)(address - (uintptr_t)block->start), block->size);
}

void pp_race_report(const pp_thread *self, const pp_access *later, const pp_access_record *earlier,
                    uintptr_t address, const uint32_t sites[2]) {
    const char *first = noun_for(earlier->writes, earlier->atomic);
    const char *second = later->frees ? "a free" : noun_for(later->writes, later->atomic);
    pp_finding_begin(PP_FINDING_RACE, NULL, NULL,
                     "data race: nothing orders %s and %s of the same memory", first, second);
    pp_finding_current()->race_sites[0] = (uint16_t)sites[0];
    pp_finding_current()->race_sites[1] = (uint16_t)sites[1];
    if (later->collects)
        pp_finding_note(NULL, "thread %u reads the results of work that it has waited for",
                        self->number);
    else
        pp_finding_note(pp_stack_here(), "%s by thread %u at", second, self->number);
    pp_stack stack = pp_path_stack(&(pp_path){earlier->place, earlier->calls, NULL});
    pp_finding_note(&stack, "earlier, %s by thread %u at", first,
                    pp_order_thread_at(earlier->slot, earlier->tick)->number);
    uint8_t shared = earlier->bytes & pp_cell_bytes(address, later->end);
    if (!later->collects)
        note_memory(address - address % PP_CELL_BYTES + (uintptr_t)__builtin_ctz(shared));
    pp_finding_end();
}
