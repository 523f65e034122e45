#include "contract/component.h"

typedef pp_backend_session pp_table;

static const pp_component_function functions[] = {
    PP_FUNCTION(create_environment, NULL),
    PP_FUNCTION(retain_environment, "session.retain"),
    PP_FUNCTION(release_environment, NULL),
    PP_FUNCTION(create, NULL),
    PP_FUNCTION(release, NULL),
    PP_FUNCTION(parallel_for, NULL),
    PP_FUNCTION(submit, "session.submit"),
    PP_FUNCTION(wait, "session.wait"),
    {0},
};

static const char *const capabilities[] = {"session.inter_op",  "session.own_pools",
                                           "session.callbacks", "session.holds_environment",
                                           "session.drains",    NULL};

static const pp_component_object objects[] = {
    {"environment", true, false}, {"session", true, false}, {0}};

const pp_component pp_session_component = {
    PP_COMPONENT_OF_BACKEND(session),
    .owner = PP_OWNER_SESSION,
    .leak_clause = "session.lifetime",
    .failure_clause = "session.failure",
    .functions = functions,
    .capabilities = capabilities,
    .objects = objects,
};
