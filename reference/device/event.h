/* The driver's events, as native handles. All are visible to the host. Once the context has died
 * the destroy functions still work, and the others fail without touching a dead handle. */
#ifndef POOLPROOF_DEVICE_EVENT_H
#define POOLPROOF_DEVICE_EVENT_H

#include <poolproof/device.h>

/* Room for events: a Level Zero event pool. CUDA has no such object. */
typedef struct pp_device_slab {
    void *native;
    uint32_t capacity;
    bool timed; /* its events record when they are signalled */
} pp_device_slab;

/* Sets `slab->native` from the other fields. */
pp_status pp_device_slab_create(pp_context *context, pp_device_slab *slab);

/* Its events must have been destroyed. */
void pp_device_slab_destroy(pp_context *context, const pp_device_slab *slab);

/* `index` must be free. The caller serialises creation and destruction within a slab. */
pp_status pp_device_event_create(pp_context *context, const pp_device_slab *slab, uint32_t index,
                                 void **event);
void pp_device_event_destroy(pp_context *context, void *event);

pp_status pp_device_event_query(pp_context *context, void *event, bool *complete);
pp_status pp_device_event_wait(pp_context *context, void *event);

/* Both events must be timed and complete. Negative if `end` came first. */
pp_status pp_device_event_elapsed(pp_context *context, void *start, void *end,
                                  int64_t *nanoseconds);

#endif
