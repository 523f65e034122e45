#include "drivers/model/user_object.h"

#include <stdlib.h>

pp_sim_user_object *pp_sim_user_object_create(void (*destroy)(void *), void *argument,
                                              uint64_t references) {
    pp_sim_user_object *user = pp_sim_create_implicit(PP_SIM_USER_OBJECT, sizeof *user, NULL);
    user->references = user->own_references = references;
    user->destroy = destroy;
    user->argument = argument;
    return user;
}

void pp_sim_user_object_release(pp_sim_user_object *user, uint64_t references) {
    static pp_sim_stream *destructors; /* out of order, and on no device */
    user->references -= references;
    if (user->references > 0)
        return;
    if (!destructors)
        destructors = pp_sim_stream_create(NULL, true);
    pp_sim_request request = {
        .action = PP_SIM_HOST_FUNCTION, .host_function = user->destroy, .argument = user->argument};
    pp_sim_submit(destructors, &request, user->launches, user->launch_count);
    for (uint32_t index = 0; index < user->launch_count; index++)
        pp_sim_flag_drop(user->launches[index]);
    free(user->launches);
    pp_sim_discard(&user->object);
}

static struct pp_sim_holding *find(const pp_sim_holdings *holdings,
                                   const pp_sim_user_object *user) {
    for (size_t index = 0; index < holdings->count; index++)
        if (holdings->each[index].user == user)
            return &holdings->each[index];
    return NULL;
}

void pp_sim_holdings_add(pp_sim_holdings *holdings, pp_sim_user_object *user, uint64_t references) {
    struct pp_sim_holding *held = find(holdings, user);
    if (held) {
        held->references += references;
        return;
    }
    holdings->each = pp_sim_reallocate(holdings->each, (holdings->count + 1) * sizeof *held);
    holdings->each[holdings->count++] = (struct pp_sim_holding){user, references};
}

bool pp_sim_holdings_release(pp_sim_holdings *holdings, pp_sim_user_object *user,
                             uint64_t references) {
    struct pp_sim_holding *held = find(holdings, user);
    if (!held || held->references < references)
        return false;
    held->references -= references;
    if (held->references == 0)
        *held = holdings->each[--holdings->count];
    pp_sim_user_object_release(user, references);
    return true;
}

pp_sim_holdings pp_sim_holdings_copy(const pp_sim_holdings *holdings) {
    pp_sim_holdings copy = {0};
    for (size_t index = 0; index < holdings->count; index++) {
        const struct pp_sim_holding *held = &holdings->each[index];
        held->user->references += held->references;
        pp_sim_holdings_add(&copy, held->user, held->references);
    }
    return copy;
}

void pp_sim_holdings_clear(pp_sim_holdings *holdings, pp_sim_flag *last_use) {
    for (size_t index = 0; index < holdings->count; index++) {
        pp_sim_user_object *user = holdings->each[index].user;
        if (last_use && !last_use->set) {
            user->launches =
                pp_sim_reallocate(user->launches, (user->launch_count + 1) * sizeof(pp_sim_flag *));
            user->launches[user->launch_count++] = pp_sim_flag_keep(last_use);
        }
        pp_sim_user_object_release(user, holdings->each[index].references);
    }
    free(holdings->each);
    *holdings = (pp_sim_holdings){0};
}
