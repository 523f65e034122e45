#include "drivers/model/outage.h"

#include "drivers/model/stream.h"
#include "probe/fault.h"

pp_sim_outages pp_sim_outage;

static void lose_context(pp_sim_object *object, void *device) {
    if (object->kind == PP_SIM_CONTEXT)
        object->lost_devices |= object->devices & *(const uint32_t *)device;
}

/* In a context of several devices, what can still work goes on, as it does on Intel's driver. */
static void lose_object(pp_sim_object *object, void *unused) {
    (void)unused;
    const pp_sim_object *context = pp_sim_find(PP_SIM_CONTEXT, (void *)object->facts.context);
    if (!context || !context->lost_devices)
        return;
    uint32_t devices = object->facts.device >= 0 ? 1U << object->facts.device : context->devices;
    if (devices & ~context->lost_devices)
        return;
    if (object->kind == PP_SIM_STREAM)
        pp_sim_stream_lose((pp_sim_stream *)object);
    object->lost = true;
}

static void lose(uint32_t device) {
    pp_fault_note_loss();
    pp_sim_forget();
    pp_sim_outage.hung &= ~device;
    pp_sim_outage.resetting &= ~device;
    pp_sim_each(lose_context, &device);
    pp_sim_each(lose_object, NULL);
    pp_sim_settle();
}

void pp_simulator_stop_device(int device, bool hung) {
    PP_SIM_CONTROL();
    lose(1U << device);
    *(hung ? &pp_sim_outage.hung : &pp_sim_outage.resetting) |= 1U << device;
}

void pp_simulator_lose_device(int device) {
    PP_SIM_CONTROL();
    lose(1U << device);
    pp_sim_outage.unconfirmed |= 1U << device;
}
