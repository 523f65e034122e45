/* Checks and keeps what a plug-in's entry point describes. */
#ifndef POOLPROOF_LOADER_OFFER_H
#define POOLPROOF_LOADER_OFFER_H

#include <poolproof/backend.h>

/* Makes `backend` the one that the loader answers for. Returns null, or what is wrong with it. */
const char *pp_offer_accept(const pp_backend *backend);

/* Formats a problem into the loader's one buffer, and returns that. */
const char *pp_loader_problem(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
