/* Part of <poolproof/backend.h>. */
#ifndef POOLPROOF_BACKEND_SESSION_H
#define POOLPROOF_BACKEND_SESSION_H

typedef struct pp_backend_session {
    pp_backend_component component;
} pp_backend_session;

#endif
