#include "contract/component.h"

#define FUNCTION(name, capability)                                                                 \
    { #name, offsetof(pp_backend_session, name), capability }

static const pp_component_function functions[] = {
    FUNCTION(create_environment, NULL),
    FUNCTION(retain_environment, "session.retain"),
    FUNCTION(release_environment, NULL),
    FUNCTION(create, NULL),
    FUNCTION(release, NULL),
    FUNCTION(parallel_for, NULL),
    FUNCTION(submit, "session.submit"),
    FUNCTION(wait, "session.wait"),
    {0},
};

static const char *const capabilities[] = {"session.inter_op",  "session.own_pools",
                                           "session.callbacks", "session.holds_environment",
                                           "session.drains",    NULL};

const pp_component pp_session_component = {
    PP_COMPONENT_OF_BACKEND(session),  .owner = PP_OWNER_SESSION,
    .leak_clause = "session.lifetime", .functions = functions,
    .capabilities = capabilities,
};
