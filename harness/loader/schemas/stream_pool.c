#include "loader/component.h"

#include <poolproof/backend.h>

static const pp_component_function functions[] = {
    {"create", offsetof(pp_backend_stream_pool, create), NULL},
    {"destroy", offsetof(pp_backend_stream_pool, destroy), NULL},
    {"pick", offsetof(pp_backend_stream_pool, pick), NULL},
    {"copy", offsetof(pp_backend_stream_pool, copy), "stream_pool.copy"},
    {"borrow", offsetof(pp_backend_stream_pool, borrow), "stream_pool.borrow"},
    {"release_borrowed", offsetof(pp_backend_stream_pool, release_borrowed), "stream_pool.borrow"},
    {"lend", offsetof(pp_backend_stream_pool, lend), "stream_pool.lend"},
    {"give_back", offsetof(pp_backend_stream_pool, give_back), "stream_pool.lend"},
    {0},
};

static const char *const capabilities[] = {
    "stream_pool.cuda",        "stream_pool.level_zero",
    "stream_pool.registry",    "stream_pool.lazy",
    "stream_pool.rotation",    "stream_pool.kinds",
    "stream_pool.drains",      "stream_pool.sized",
    "stream_pool.flags",       "stream_pool.priority",
    "stream_pool.host",        "stream_pool.green",
    "stream_pool.user_stream", NULL,
};

const pp_component_schema pp_stream_pool_schema = {
    .functions = functions,
    .capabilities = capabilities,
    .bounds =
        (const char *const[]){"stream_pool.compute_streams", "stream_pool.transfer_streams", NULL},
};
