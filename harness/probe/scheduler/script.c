#include "probe/scheduler/script.h"

#include "probe/scheduler/strategy.h"

bool pp_script_dictates(pp_thread *self, uint32_t *value) {
    if (!pp_script_rules())
        return false;
    const pp_script *script = &pp_the_run.schedule->script;
    for (; self->script_cursor < script->length; self->script_cursor++) {
        const pp_deviation *entry = &script->entries[self->script_cursor];
        if (entry->thread == self->number && entry->decision >= self->decisions) {
            *value = entry->value;
            return entry->decision == self->decisions;
        }
    }
    return false;
}

void pp_script_record(const pp_thread *self, uint32_t value) {
    pp_script *taken = &pp_the_run.schedule->taken;
    if (taken->length < PP_SCRIPT_LENGTH)
        taken->entries[taken->length] = (pp_deviation){self->number, value, self->decisions};
    taken->length += taken->length <= PP_SCRIPT_LENGTH;
}

uint32_t pp_script_choose(pp_thread *self, uint32_t choices, pp_choice choice) {
    uint32_t value;
    self->decisions++;
    if (!pp_script_rules())
        value = pp_strategy_choose(choices, choice);
    else if (!pp_script_dictates(self, &value) || value >= choices)
        value = 0;
    if (value) {
        pp_script_record(self, value);
        uint64_t *fingerprint = &pp_the_run.schedule->result.fingerprint;
        *fingerprint = pp_mix(pp_mix(*fingerprint, self->decisions), value);
    }
    return value;
}
