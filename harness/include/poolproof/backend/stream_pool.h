/* Part of <poolproof/backend.h>. */
#ifndef POOLPROOF_BACKEND_STREAM_POOL_H
#define POOLPROOF_BACKEND_STREAM_POOL_H

typedef struct pp_backend_stream_pool {
    pp_backend_component component;
} pp_backend_stream_pool;

#endif
