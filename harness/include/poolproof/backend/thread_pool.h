/* Part of <poolproof/backend.h>. */
#ifndef POOLPROOF_BACKEND_THREAD_POOL_H
#define POOLPROOF_BACKEND_THREAD_POOL_H

typedef struct pp_backend_thread_pool {
    pp_backend_component component;
} pp_backend_thread_pool;

#endif
