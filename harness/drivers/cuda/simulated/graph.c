/* Graphs that a capture has made: looking at them, and launching them. */
#include "drivers/cuda/simulated/face.h"

#include <string.h>

static CUresult graph_get(CUgraph handle, pp_sim_object **graph) {
    PP_CUDA_REQUIRE(handle);
    *graph = pp_sim_get(PP_SIM_GRAPH, handle);
    return CUDA_SUCCESS;
}

static CUresult executable_get(CUgraphExec handle, pp_sim_executable **executable) {
    PP_CUDA_REQUIRE(handle);
    *executable = pp_sim_get(PP_SIM_EXECUTABLE_GRAPH, handle);
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph handle) {
    PP_CUDA_CALL();
    pp_sim_object *graph;
    PP_CUDA_TRY(graph_get(handle, &graph));
    if (graph->implicit)
        return CUDA_ERROR_ILLEGAL_STATE; /* it is still its capture's */
    return pp_cuda_result(pp_sim_destroy(graph));
}

/* Ends a listing of `found` nodes into an array that had room for `*count`, or into none. */
static CUresult end_listing(CUgraphNode *nodes, size_t *count, size_t found) {
    for (size_t index = found; nodes && index < *count; index++)
        nodes[index] = NULL;
    if (!nodes || found < *count)
        *count = found;
    return CUDA_SUCCESS;
}

static CUresult list_nodes(CUgraph handle, CUgraphNode *nodes, size_t *count, bool only_roots) {
    PP_CUDA_REQUIRE(count);
    pp_sim_object *graph, *node;
    PP_CUDA_TRY(graph_get(handle, &graph));
    size_t found = 0;
    TAILQ_FOREACH(node, &graph->children, siblings) {
        if (only_roots && ((pp_sim_node *)node)->dependencies.count > 0)
            continue;
        if (nodes && found < *count)
            nodes[found] = (CUgraphNode)node->handle;
        found++;
    }
    return end_listing(nodes, count, found);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    PP_CUDA_CALL();
    return list_nodes(graph, nodes, count, false);
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    PP_CUDA_CALL();
    return list_nodes(graph, nodes, count, true);
}

CUresult cuGraphNodeGetDependencies(CUgraphNode handle, CUgraphNode *nodes, size_t *count) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle && count);
    const pp_sim_node *node = pp_sim_get(PP_SIM_GRAPH_NODE, handle);
    for (size_t index = 0; nodes && index < *count && index < node->dependencies.count; index++)
        nodes[index] = (CUgraphNode)node->dependencies.handles[index];
    return end_listing(nodes, count, node->dependencies.count);
}

#if CUDA_VERSION >= 12030
CUresult cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *edges,
                                       size_t *count) {
    PP_CUDA_REQUIRE(nodes || !edges);
    PP_CUDA_TRY(cuGraphNodeGetDependencies(node, nodes, count));
    if (edges)
        memset(edges, 0, *count * sizeof *edges);
    return CUDA_SUCCESS;
}
#endif

CUresult cuGraphNodeGetType(CUgraphNode handle, CUgraphNodeType *type) {
    static const CUgraphNodeType of_action[] = {
        [PP_SIM_KERNEL_LAUNCH] = CU_GRAPH_NODE_TYPE_KERNEL,
        [PP_SIM_FILL] = CU_GRAPH_NODE_TYPE_MEMSET,
        [PP_SIM_COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,
        [PP_SIM_HOST_FUNCTION] = CU_GRAPH_NODE_TYPE_HOST,
    };
    static const CUgraphNodeType of_kind[] = {
        [PP_SIM_STEP_RECORD] = CU_GRAPH_NODE_TYPE_EVENT_RECORD,
        [PP_SIM_STEP_WAIT] = CU_GRAPH_NODE_TYPE_WAIT_EVENT,
        [PP_SIM_STEP_ALLOCATE] = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
        [PP_SIM_STEP_FREE] = CU_GRAPH_NODE_TYPE_MEM_FREE,
    };
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle && type);
    const pp_sim_step *step = &((pp_sim_node *)pp_sim_get(PP_SIM_GRAPH_NODE, handle))->step;
    *type =
        step->kind == PP_SIM_STEP_COMMAND ? of_action[step->request.action] : of_kind[step->kind];
    return CUDA_SUCCESS;
}

static CUresult instantiate(CUgraphExec *handle, CUgraph graph_handle, unsigned long long flags) {
    PP_CUDA_REQUIRE(handle);
    pp_sim_object *graph;
    pp_cuda_check_captured_graph(graph_handle);
    PP_CUDA_TRY(graph_get(graph_handle, &graph));
    pp_sim_executable *executable = pp_sim_graph_instantiate(graph);
    if (!executable)
        return CUDA_ERROR_OUT_OF_MEMORY;
    executable->frees_on_launch = flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    *handle = (CUgraphExec)executable->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph, unsigned long long flags) {
    PP_CUDA_CALL();
    return instantiate(handle, graph, flags);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *handle, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS *parameters) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(parameters);
    CUresult result = instantiate(handle, graph, parameters->flags);
    parameters->hErrNode_out = NULL;
    parameters->result_out =
        result == CUDA_SUCCESS ? CUDA_GRAPH_INSTANTIATE_SUCCESS : CUDA_GRAPH_INSTANTIATE_ERROR;
    return result;
}

CUresult cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph graph_handle,
                              CUgraphExecUpdateResultInfo *outcome) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(outcome);
    pp_sim_executable *executable;
    pp_sim_object *graph;
    pp_cuda_check_captured_graph(graph_handle);
    PP_CUDA_TRY(executable_get(handle, &executable));
    PP_CUDA_TRY(graph_get(graph_handle, &graph));
    bool updated = pp_sim_executable_update(executable, graph);
    *outcome = (CUgraphExecUpdateResultInfo){
        .result =
            updated ? CU_GRAPH_EXEC_UPDATE_SUCCESS : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
    return updated ? CUDA_SUCCESS : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
}

/* Work that is in flight goes on. */
CUresult cuGraphExecDestroy(CUgraphExec handle) {
    PP_CUDA_CALL();
    pp_sim_executable *executable;
    PP_CUDA_TRY(executable_get(handle, &executable));
    return pp_cuda_result(pp_sim_destroy(&executable->object));
}

CUresult cuGraphUpload(CUgraphExec handle, CUstream stream_handle) {
    PP_CUDA_CALL();
    pp_sim_executable *executable;
    pp_sim_stream *stream;
    PP_CUDA_TRY(executable_get(handle, &executable));
    return pp_cuda_stream_use(stream_handle, &stream);
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle) {
    static _Atomic bool said;
    PP_CUDA_CALL();
    pp_sim_executable *executable;
    pp_sim_stream *stream;
    PP_CUDA_TRY(executable_get(handle, &executable));
    PP_CUDA_TRY(pp_cuda_stream_use(stream_handle, &stream));
    if (pp_sim_strand_of(&stream->object))
        return pp_cuda_refuse(&said, "cuGraphLaunch into a capture");
    PP_CUDA_REQUIRE(pp_sim_executable_can_launch(executable));
    pp_cuda_order_with_legacy_stream(stream);
    return pp_cuda_result(pp_sim_executable_launch(executable, stream));
}
