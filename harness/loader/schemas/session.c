#include "loader/component.h"

#include <poolproof/backend.h>

#define FUNCTION(name, capability)                                                                 \
    { #name, offsetof(pp_backend_session, name), capability }

const pp_component_schema pp_session_schema = {
    .functions =
        (const pp_component_function[]){
            FUNCTION(create_environment, NULL),
            FUNCTION(retain_environment, "session.retain"),
            FUNCTION(release_environment, NULL),
            FUNCTION(create, NULL),
            FUNCTION(release, NULL),
            FUNCTION(parallel_for, NULL),
            FUNCTION(submit, "session.submit"),
            FUNCTION(wait, "session.wait"),
            {0},
        },
    .capabilities =
        (const char *const[]){
            "session.inter_op",
            "session.own_pools",
            "session.callbacks",
            "session.holds_environment",
            "session.drains",
            NULL,
        },
    .bounds = (const char *const[]){NULL},
};
