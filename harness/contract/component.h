/* What the harness knows of each component of backend.h. A component's folder defines its one
 * descriptor, which is plain data, so the supervisor can read it too. */
#ifndef POOLPROOF_CONTRACT_COMPONENT_H
#define POOLPROOF_CONTRACT_COMPONENT_H

#include "probe/owner.h"

#include <poolproof/backend.h>

typedef struct pp_component_function {
    const char *name;
    size_t offset; /* in the component's table */
    /* The capability that having the function amounts to; null for a function that is required. */
    const char *capability;
    const char *failure_clause; /* where it is not the component's */
} pp_component_function;

/* A type of object to which an adapter may add methods. */
typedef struct pp_component_object {
    const char *name;
    bool has_options; /* a Lua method of the same name makes it, from a table of them */
    bool closable;    /* the harness need do nothing more when it is destroyed */
} pp_component_object;

/* A limit that a library documents, and that its adapter therefore declares. */
typedef struct pp_design {
    const char *name;
    const char *words; /* for the verdict, after "it" */
    const char *needs; /* null, or the capability without which it means nothing */
    const char
        *withdraws; /* null, or a capability that comes with `needs` unless this is declared */
} pp_design;

/* Names are written in full, as in "thread_pool.nested". Each list ends with null. */
typedef struct pp_component {
    const char *name;
    size_t offset; /* of its pointer in pp_backend */
    size_t size;   /* of its table */
    pp_owner owner;
    const char *leak_clause;    /* that what its owner leaves behind is charged to */
    const char *failure_clause; /* that a call breaks by mishandling an injected fault */
    const pp_component_function *functions;
    const char *const *capabilities; /* those that an adapter declares */
    const char *const *bounds;       /* may be null */
    const pp_component_object *objects;
    const pp_design *designs; /* may be null */
    /* Null, or the capability that says that its threads belong to the process and need not end. */
    const char *shared_workers;
    bool on_device; /* a scenario that needs it has a case for each driver API */
} pp_component;

/* For a descriptor's file, in which `pp_table` is the type of the component's table. */
#define PP_FUNCTION(name, capability) PP_FUNCTION_UNDER(name, capability, NULL)
#define PP_FUNCTION_UNDER(name, capability, failure_clause)                                        \
    { #name, offsetof(pp_table, name), capability, failure_clause }
#define PP_COMPONENT_OF_BACKEND(member)                                                            \
    .name = #member, .offset = offsetof(pp_backend, member), .size = sizeof(pp_table)

/* Those in components/list.txt, ending with null. */
extern const pp_component *const pp_components[];

#endif
