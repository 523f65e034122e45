/* What the harness knows of one driver API. Needs neither the probe nor Lua.
 *
 * The folder drivers/NAME defines `const pp_driver_api pp_NAME_api`, and is named in the list in
 * drivers/CMakeLists.txt. Its face for t:driver() is in "drivers/lua/face.h". */
#ifndef POOLPROOF_DRIVERS_DESCRIPTOR_H
#define POOLPROOF_DRIVERS_DESCRIPTOR_H

#include <poolproof/backend.h>

/* Holds no pointers, so it can be copied between processes. */
typedef struct pp_driver_description {
    char api[16];   /* its name */
    int devices;    /* 0 if the driver is missing or unusable */
    bool exclusive; /* a device serves one process at a time */
    bool refuses;   /* a device is there, but would make no context */
    char text[496]; /* the driver and its devices on one line, or why there are none */
} pp_driver_description;

/* Adds to the description's text. */
void pp_driver_say(pp_driver_description *description, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

typedef struct pp_driver_api {
    const char *name;       /* in a case's id */
    const char *capability; /* the machine's: "api." and the name */

    /* What a backend declares to work on this API, and the options that ask it to. */
    struct {
        const char *capability;
        pp_backend_stream_options options;
    } stream_pool;
    struct {
        const char *capability;
        pp_backend_event_options options; /* with an empty kernel */
    } event_pool;

    /* Why this build cannot test the API; null if it can. If not, the rest is unset. */
    const char *unbuilt;

    /* The files in lib/poolproof/simulator and lib/poolproof/tap. */
    const char *simulator, *tap;
    /* The files beside the simulator that must win over any other of their names, even one that a
     * library's DT_RPATH leads to. It ends with null, or is null. */
    const char *const *stand_ins;
    /* The variable that tells the tap which library it stands before. Unset on the simulator. */
    const char *tapped;
    /* Sets the environment, other than LD_LIBRARY_PATH, for programs to meet `library`: the path of
     * the tap if `system`, or else of the simulator. Returns false if it cannot. */
    bool (*choose)(const char *library, bool system);
    /* Loads and starts the driver, which is `library`, and describes it. */
    void (*describe)(pp_driver_description *description, const char *library);
    const char *const *function_names; /* all of the API's, ending with null */
} pp_driver_api;

#endif
