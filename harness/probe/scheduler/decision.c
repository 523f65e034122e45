#include "probe/scheduler/decision.h"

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

static void record(const pp_thread *self, uint32_t value) {
    pp_script *taken = &pp_the_run.schedule->taken;
    if (taken->length < PP_SCRIPT_LENGTH)
        taken->entries[taken->length] = (pp_deviation){self->number, value, self->decisions};
    taken->length += taken->length <= PP_SCRIPT_LENGTH;
}

/* While a script is being shrunk, the thread that it names may not be ready. A preemption is then
 * more likely to keep its point if it goes to some other thread than if it is dropped. */
static pp_thread *follow(const pp_thread *self, uint32_t number, pp_thread **ready, uint32_t count,
                         pp_thread *usual) {
    for (uint32_t index = 0; index < count; index++) {
        if (ready[index]->number == number)
            return ready[index];
        usual = usual == self ? ready[index] : usual;
    }
    return usual;
}

pp_thread *pp_decide_turn(pp_thread *self, pp_thread **ready, uint32_t count, pp_thread *usual) {
    pp_thread *next = usual;
    uint32_t number;
    if (!pp_script_rules())
        next = pp_strategy_pick(self, ready, count);
    else if (pp_script_dictates(self, &number))
        next = follow(self, number, ready, count, usual);
    if (next != usual)
        record(self, next->number);
    return next;
}

uint32_t pp_decide_number(pp_thread *self, uint32_t choices, pp_choice choice) {
    uint32_t value;
    self->decisions++;
    if (!pp_script_rules())
        value = pp_strategy_choose(self, choices, choice);
    else if (!pp_script_dictates(self, &value) || value >= choices)
        value = 0;
    if (value) {
        record(self, value);
        uint64_t *fingerprint = &pp_the_run.schedule->result.fingerprint;
        *fingerprint = pp_mix(pp_mix(*fingerprint, self->decisions), value);
    }
    return value;
}
