/* Streams, events, host functions, capture and graphs. */
#include "drivers/cuda/runtime/runtime.h"

#define FORWARD PP_CUDART_FORWARD
#define STREAM pp_cudart_stream(stream)

/* cuda.h gives these names to other forms in one toolkit or the other, or lacks them. */
CUresult stream_get_device(CUstream stream, CUdevice *device) __asm__("cuStreamGetDevice");
CUresult get_capture_info(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                          CUgraph *graph, const CUgraphNode **front,
                          size_t *count) __asm__("cuStreamGetCaptureInfo_v2");
CUresult get_capture_edges(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                           CUgraph *graph, const CUgraphNode **front, const void **edges,
                           size_t *count) __asm__("cuStreamGetCaptureInfo_v3");
CUresult get_dependencies(CUgraphNode node, CUgraphNode *nodes,
                          size_t *count) __asm__("cuGraphNodeGetDependencies");
CUresult get_dependency_edges(CUgraphNode node, CUgraphNode *nodes, void *edges,
                              size_t *count) __asm__("cuGraphNodeGetDependencies_v2");

FORWARD(cudaStreamCreate, (CUstream * stream), cuStreamCreate(stream, CU_STREAM_DEFAULT))
FORWARD(cudaStreamCreateWithFlags, (CUstream * stream, unsigned flags),
        cuStreamCreate(stream, flags))
FORWARD(cudaStreamCreateWithPriority, (CUstream * stream, unsigned flags, int priority),
        cuStreamCreateWithPriority(stream, flags, priority))
FORWARD(cudaStreamDestroy, (CUstream stream), cuStreamDestroy(stream))
FORWARD(cudaStreamSynchronize, (CUstream stream), cuStreamSynchronize(STREAM))
FORWARD(cudaStreamQuery, (CUstream stream), cuStreamQuery(STREAM))
FORWARD(cudaStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags),
        cuStreamWaitEvent(STREAM, event, flags))
FORWARD(cudaStreamGetFlags, (CUstream stream, unsigned *flags), cuStreamGetFlags(STREAM, flags))
FORWARD(cudaStreamGetPriority, (CUstream stream, int *priority),
        cuStreamGetPriority(STREAM, priority))
FORWARD(cudaStreamGetId, (CUstream stream, unsigned long long *id), cuStreamGetId(STREAM, id))
FORWARD(cudaStreamGetDevice, (CUstream stream, int *device), stream_get_device(STREAM, device))

FORWARD(cudaLaunchHostFunc, (CUstream stream, CUhostFn call, void *argument),
        cuLaunchHostFunc(STREAM, call, argument))
FORWARD(cudaStreamAddCallback,
        (CUstream stream, CUstreamCallback call, void *argument, unsigned flags),
        cuStreamAddCallback(STREAM, call, argument, flags))

FORWARD(cudaEventCreate, (CUevent * event), cuEventCreate(event, CU_EVENT_DEFAULT))
FORWARD(cudaEventCreateWithFlags, (CUevent * event, unsigned flags), cuEventCreate(event, flags))
FORWARD(cudaEventDestroy, (CUevent event), cuEventDestroy(event))
FORWARD(cudaEventRecord, (CUevent event, CUstream stream), cuEventRecord(event, STREAM))
FORWARD(cudaEventRecordWithFlags, (CUevent event, CUstream stream, unsigned flags),
        cuEventRecordWithFlags(event, STREAM, flags))
FORWARD(cudaEventQuery, (CUevent event), cuEventQuery(event))
FORWARD(cudaEventSynchronize, (CUevent event), cuEventSynchronize(event))
FORWARD(cudaEventElapsedTime, (float *milliseconds, CUevent start, CUevent end),
        cuEventElapsedTime(milliseconds, start, end))
PP_CUDART_ALIAS(cudaEventElapsedTime_v2, cudaEventElapsedTime);

FORWARD(cudaThreadExchangeStreamCaptureMode, (CUstreamCaptureMode * mode),
        cuThreadExchangeStreamCaptureMode(mode))
FORWARD(cudaStreamBeginCapture, (CUstream stream, CUstreamCaptureMode mode),
        cuStreamBeginCapture(STREAM, mode))
FORWARD(cudaStreamEndCapture, (CUstream stream, CUgraph *graph), cuStreamEndCapture(STREAM, graph))
FORWARD(cudaStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus *status),
        cuStreamIsCapturing(STREAM, status))
FORWARD(cudaStreamGetCaptureInfo_v2,
        (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
         const CUgraphNode **front, size_t *count),
        get_capture_info(STREAM, status, id, graph, front, count))
FORWARD(cudaStreamGetCaptureInfo_v3,
        (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
         const CUgraphNode **front, const void **edges, size_t *count),
        edges ? get_capture_edges(STREAM, status, id, graph, front, edges, count)
              : get_capture_info(STREAM, status, id, graph, front, count))

FORWARD(cudaGraphDestroy, (CUgraph graph), cuGraphDestroy(graph))
FORWARD(cudaGraphGetNodes, (CUgraph graph, CUgraphNode *nodes, size_t *count),
        cuGraphGetNodes(graph, nodes, count))
FORWARD(cudaGraphGetRootNodes, (CUgraph graph, CUgraphNode *nodes, size_t *count),
        cuGraphGetRootNodes(graph, nodes, count))
FORWARD(cudaGraphNodeGetType, (CUgraphNode node, CUgraphNodeType *type),
        cuGraphNodeGetType(node, type))
FORWARD(cudaGraphNodeGetDependencies_v2,
        (CUgraphNode node, CUgraphNode *nodes, void *edges, size_t *count),
        edges ? get_dependency_edges(node, nodes, edges, count)
              : get_dependencies(node, nodes, count))
FORWARD(cudaGraphInstantiate, (CUgraphExec * executable, CUgraph graph, unsigned long long flags),
        cuGraphInstantiateWithFlags(executable, graph, flags))
PP_CUDART_ALIAS(cudaGraphInstantiateWithFlags, cudaGraphInstantiate);
FORWARD(cudaGraphInstantiateWithParams,
        (CUgraphExec * executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters),
        cuGraphInstantiateWithParams(executable, graph, parameters))
FORWARD(cudaGraphExecUpdate,
        (CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *outcome),
        cuGraphExecUpdate(executable, graph, outcome))
FORWARD(cudaGraphExecDestroy, (CUgraphExec executable), cuGraphExecDestroy(executable))
FORWARD(cudaGraphUpload, (CUgraphExec executable, CUstream stream),
        cuGraphUpload(executable, STREAM))
FORWARD(cudaGraphLaunch, (CUgraphExec executable, CUstream stream),
        cuGraphLaunch(executable, STREAM))

FORWARD(cudaUserObjectCreate,
        (CUuserObject * user, void *argument, CUhostFn destroy, unsigned count, unsigned flags),
        cuUserObjectCreate(user, argument, destroy, count, flags))
FORWARD(cudaUserObjectRetain, (CUuserObject user, unsigned count), cuUserObjectRetain(user, count))
FORWARD(cudaUserObjectRelease, (CUuserObject user, unsigned count),
        cuUserObjectRelease(user, count))
FORWARD(cudaGraphRetainUserObject,
        (CUgraph graph, CUuserObject user, unsigned count, unsigned flags),
        cuGraphRetainUserObject(graph, user, count, flags))
FORWARD(cudaGraphReleaseUserObject, (CUgraph graph, CUuserObject user, unsigned count),
        cuGraphReleaseUserObject(graph, user, count))

/* Version 13 gave the plain names to the newest forms. */
#if PP_CUDART_MAJOR == 12
FORWARD(cudaStreamGetCaptureInfo, (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id),
        get_capture_info(STREAM, status, id, NULL, NULL, NULL))
FORWARD(cudaGraphNodeGetDependencies, (CUgraphNode node, CUgraphNode *nodes, size_t *count),
        get_dependencies(node, nodes, count))
#else
PP_CUDART_ALIAS(cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo_v3);
PP_CUDART_ALIAS(cudaGraphNodeGetDependencies, cudaGraphNodeGetDependencies_v2);
#endif
