/* What an adapter adds under its own prefix, checked. */
#ifndef POOLPROOF_LOADER_OWN_API_H
#define POOLPROOF_LOADER_OWN_API_H

#include "loader/signature.h"

enum {
    PP_OWN_NAME_BYTES = 64, /* with the prefix and a NUL */
    PP_OWN_MOST_NAMES = 200
};

typedef struct pp_own_method {
    const pp_backend_method *declared;
    char name[PP_OWN_NAME_BYTES]; /* in Lua */
    char capability[PP_OWN_NAME_BYTES];
    pp_signature takes, gives;
} pp_own_method;

typedef struct pp_own_option {
    const pp_backend_option *declared;
    char name[PP_OWN_NAME_BYTES]; /* in Lua */
    char capability[PP_OWN_NAME_BYTES];
    pp_signature type; /* of one */
} pp_own_option;

typedef struct pp_own_api {
    pp_backend_own declared; /* its prefix is null if the backend has none */
    pp_own_method *methods;
    pp_own_option *options;
    size_t method_count, option_count, class_count;
    bool shares_workers;
} pp_own_api;

/* Makes `own`, which may be null, the process's. Returns null, or what is wrong with it. */
const char *pp_own_api_accept(const pp_backend_own *own);

const pp_own_api *pp_own_api_get(void);

/* Whether `name` is under the open backend's prefix. */
bool pp_own_api_claims(const char *name);

/* Sets the values of the options that this thread is making an object with, one for each of the
 * API's, or null. Returns what to put back afterwards. */
const pp_backend_value *pp_own_api_swap_options(const pp_backend_value *values);

/* The host's `own_option`. */
const pp_backend_value *pp_own_api_option(const char *name);

#endif
