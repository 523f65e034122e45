/* Part of <poolproof/backend.h>. */
#ifndef POOLPROOF_BACKEND_CACHE_H
#define POOLPROOF_BACKEND_CACHE_H

typedef struct pp_backend_cache {
    pp_backend_component component;
} pp_backend_cache;

#endif
