#include "drivers/cuda/simulated/face.h"

#include <limits.h>

static CUresult user_get(CUuserObject handle, unsigned count, pp_sim_user_object **user) {
    PP_CUDA_REQUIRE(handle && count > 0 && count <= INT_MAX);
    *user = pp_sim_get(PP_SIM_USER_OBJECT, handle);
    return CUDA_SUCCESS;
}

CUresult cuUserObjectCreate(CUuserObject *handle, void *argument, CUhostFn destroy, unsigned count,
                            unsigned flags) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle && destroy && count > 0 && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    *handle = (CUuserObject)pp_sim_user_object_create(destroy, argument, count)->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRetain(CUuserObject handle, unsigned count) {
    PP_CUDA_CALL();
    pp_sim_user_object *user;
    PP_CUDA_TRY(user_get(handle, count, &user));
    user->references += count;
    user->own_references += count;
    return CUDA_SUCCESS;
}

static void give_up(pp_sim_user_object *user, unsigned count) {
    if (count > user->own_references)
        pp_sim_violation("the caller does not own so many references to the user object");
    user->own_references -= count;
}

CUresult cuUserObjectRelease(CUuserObject handle, unsigned count) {
    PP_CUDA_CALL();
    pp_sim_user_object *user;
    PP_CUDA_TRY(user_get(handle, count, &user));
    give_up(user, count);
    pp_sim_user_object_release(user, count);
    return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph graph_handle, CUuserObject handle, unsigned count,
                                 unsigned flags) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(graph_handle && flags <= CU_GRAPH_USER_OBJECT_MOVE);
    pp_sim_graph *graph = pp_sim_get(PP_SIM_GRAPH, graph_handle);
    pp_sim_user_object *user;
    PP_CUDA_TRY(user_get(handle, count, &user));
    if (flags == CU_GRAPH_USER_OBJECT_MOVE)
        give_up(user, count);
    else
        user->references += count;
    pp_sim_holdings_add(&graph->holdings, user, count);
    return CUDA_SUCCESS;
}

CUresult cuGraphReleaseUserObject(CUgraph graph_handle, CUuserObject handle, unsigned count) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(graph_handle);
    pp_sim_graph *graph = pp_sim_get(PP_SIM_GRAPH, graph_handle);
    pp_sim_user_object *user;
    PP_CUDA_TRY(user_get(handle, count, &user));
    PP_CUDA_REQUIRE(pp_sim_holdings_release(&graph->holdings, user, count));
    return CUDA_SUCCESS;
}
