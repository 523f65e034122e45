#include "drivers/model/hardware.h"

static const uint32_t usual[PP_TRAIT_COUNT] = {
    [PP_TRAIT_DEVICES] = PP_SIMULATOR_DEVICES,
    [PP_TRAIT_PRIORITIES] = 6,
    [PP_TRAIT_CLOCK_BITS] = 32,
    [PP_TRAIT_TICK] = 1000,
    [PP_TRAIT_QUEUE_GROUPS] = 2,
    [PP_TRAIT_COMPUTE_GROUPS] = 1,
};

static struct {
    uint32_t value; /* 0 for the usual one */
    bool seen;
} traits[PP_TRAIT_COUNT];

static uint32_t value_of(pp_simulator_trait trait) {
    return traits[trait].value ? traits[trait].value : usual[trait];
}

uint32_t pp_sim_trait(pp_simulator_trait trait) {
    traits[trait].seen |= pp_sim_current.caller != PP_OWNER_HARNESS;
    return value_of(trait);
}

uint32_t pp_simulator_refit(pp_simulator_trait trait, uint32_t value) {
    PP_SIM_CONTROL();
    if (value && !traits[trait].seen)
        traits[trait].value = value;
    return value_of(trait);
}

void pp_sim_restore_hardware(void) {
    for (int trait = 0; trait < PP_TRAIT_COUNT; trait++)
        if (!traits[trait].seen)
            traits[trait].value = 0;
}
