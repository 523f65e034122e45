/* The lists of types in backend/own.h, read. */
#ifndef POOLPROOF_LOADER_SIGNATURE_H
#define POOLPROOF_LOADER_SIGNATURE_H

#include "contract/component.h"

enum {
    PP_SIGNATURE_LONGEST = 16
};

typedef enum pp_type_kind {
    PP_TYPE_BOOLEAN,
    PP_TYPE_INTEGER,
    PP_TYPE_NUMBER,
    PP_TYPE_STRING,
    PP_TYPE_TASK,
    PP_TYPE_BODY,
    PP_TYPE_CALLBACK,
    PP_TYPE_OBJECT,
} pp_type_kind;

typedef struct pp_signature {
    size_t count;
    struct pp_type *types;
} pp_signature;

typedef struct pp_type {
    pp_type_kind kind;
    const char *name;
    bool optional;
    const pp_backend_class *of_class;  /* of an object, this */
    const pp_component_object *object; /* or this */
    pp_signature takes, gives;         /* of a callback */
} pp_type;

/* Reads `text`, which may be null, into memory that lasts. `classes` may be null too. Returns null,
 * or what is wrong, in a buffer that the next call reuses. */
const char *pp_signature_read(pp_signature *signature, const char *text,
                              const pp_backend_class *classes);

#endif
