/* The model: one custom operator, whose input holds the address of a request. */
#include "model.h"

#include <stdlib.h>

/* A ModelProto, a line for each field. Every string is one letter long. */
static const unsigned char model_bytes[] = {
    0x08, 8,                         /* ir_version */
    0x42, 5,  0x0a, 1, 'd', 0x10, 1, /* opset_import: domain, version */
    0x3a, 39,                        /* graph */
    0x0a, 12, 0x0a, 1, 'x', 0x12, 1, 'y',  0x22, 1,    'W', 0x3a, 1, 'd', /* node: y = d.W(x) */
    0x12, 1,  'g',                                                        /* name */
    0x5a, 9,  0x0a, 1, 'x', 0x12, 4, 0x0a, 2,    0x08, 7,                 /* input: int64 tensor */
    0x62, 9,  0x0a, 1, 'y', 0x12, 4, 0x0a, 2,    0x08, 7,                 /* output: the same */
};
static const char *const input_names[] = {"x"};
static const char *const output_names[] = {"y"};

/* A loop has a body, which the operator runs. A task runs when the model has finished. */
typedef struct request {
    pp_backend_loop_body body;
    size_t count;
    bool loop_ran;
    pp_backend_task task;
    void *context;
    int64_t address;
    OrtValue *input, *output;
} request;

static OrtStatus *compute(void *kernel, OrtKernelContext *context) {
    (void)kernel;
    const OrtValue *input = NULL;
    OrtValue *output = NULL;
    void *data = NULL;
    OrtStatus *status = ort->KernelContext_GetInput(context, 0, &input);
    THEN(status, ort->GetTensorMutableData((OrtValue *)input, &data));
    THEN(status, ort->KernelContext_GetOutput(context, 0, NULL, 0, &output));
    if (status)
        return status;
    request *work = (request *)(intptr_t) * (int64_t *)data;
    if (!work->body)
        return NULL;
    status = ort->KernelContext_ParallelFor(context, work->body, work->count, 0, work->context);
    work->loop_ran = !status;
    return status;
}

static OrtStatus *create_kernel(const OrtCustomOp *op, const OrtApi *api, const OrtKernelInfo *info,
                                void **kernel) {
    (void)op, (void)api, (void)info;
    *kernel = NULL;
    return NULL;
}

static void destroy_kernel(void *kernel) {
    (void)kernel;
}

static const char *name(const OrtCustomOp *op) {
    (void)op;
    return "W";
}

static const char *provider(const OrtCustomOp *op) {
    (void)op;
    return NULL; /* the CPU's */
}

static size_t one(const OrtCustomOp *op) {
    (void)op;
    return 1;
}

static ONNXTensorElementDataType type(const OrtCustomOp *op, size_t index) {
    (void)op, (void)index;
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64;
}

static OrtCustomOpInputOutputCharacteristic required(const OrtCustomOp *op, size_t index) {
    (void)op, (void)index;
    return INPUT_OUTPUT_REQUIRED;
}

static OrtMemType memory_type(const OrtCustomOp *op, size_t index) {
    (void)op, (void)index;
    return OrtMemTypeDefault;
}

static const OrtCustomOp run_request = {
    .version = 16, /* the first whose kernels return a status */
    .GetName = name,
    .GetExecutionProviderType = provider,
    .GetInputType = type,
    .GetInputTypeCount = one,
    .GetOutputType = type,
    .GetOutputTypeCount = one,
    .GetInputCharacteristic = required,
    .GetOutputCharacteristic = required,
    .GetInputMemoryType = memory_type,
    .CreateKernelV2 = create_kernel,
    .KernelComputeV2 = compute,
    .KernelDestroy = destroy_kernel,
};

OrtStatus *ort_model_open(OrtEnv *environment, OrtSessionOptions *options, ort_model **model) {
    ort_model *made = calloc(1, sizeof *made);
    if (!made)
        return ORT_NO_MEMORY;
    made->environment = environment;
    OrtStatus *status = ort->CreateCustomOpDomain("d", &made->domain);
    THEN(status, ort->CustomOpDomain_Add(made->domain, &run_request));
    THEN(status, ort->AddCustomOpDomain(options, made->domain));
    THEN(status, ort->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &made->memory));
    THEN(status, ort->CreateSessionFromArray(environment, model_bytes, sizeof model_bytes, options,
                                             &made->session));
    if (status)
        ort_model_close(made);
    else
        *model = made;
    return status;
}

void ort_model_close(ort_model *model) {
    ort->ReleaseSession(model->session);
    ort->ReleaseMemoryInfo(model->memory);
    ort->ReleaseCustomOpDomain(model->domain);
    free(model);
}

static OrtStatus *make_input(const ort_model *model, request *work) {
    work->address = (intptr_t)work;
    return ort->CreateTensorWithDataAsOrtValue(model->memory, &work->address, sizeof work->address,
                                               NULL, 0, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
                                               &work->input);
}

static void release_values(const request *work) {
    ort->ReleaseValue(work->input);
    ort->ReleaseValue(work->output);
}

pp_backend_status ort_model_parallel_for(void *model, size_t count, pp_backend_loop_body body,
                                         void *context) {
    request work = {.body = body, .count = count, .context = context};
    OrtStatus *status = make_input(model, &work);
    THEN(status, ort->Run(((ort_model *)model)->session, NULL, input_names,
                          (const OrtValue *const *)&work.input, 1, output_names, 1, &work.output));
    release_values(&work);
    pp_backend_status result = ort_status(status);
    /* An error in handing back the output, which nobody wants, is not the loop's. */
    return work.loop_ran ? PP_BACKEND_OK : result;
}

/* The library calls this on the worker, however the run ended. */
static void run_task(void *argument, OrtValue **outputs, size_t count, OrtStatus *status) {
    (void)outputs, (void)count;
    request work = *(request *)argument;
    ort->ReleaseStatus(status);
    release_values(&work);
    free(argument);
    work.task(work.context);
}

pp_backend_status ort_model_submit(void *model, pp_backend_task task, void *context) {
    request *work = malloc(sizeof *work);
    if (!work)
        return PP_BACKEND_NO_MEMORY;
    *work = (request){.task = task, .context = context};
    OrtStatus *status = make_input(model, work);
    THEN(status, ort->RunAsync(((ort_model *)model)->session, NULL, input_names,
                               (const OrtValue *const *)&work->input, 1, output_names, 1,
                               &work->output, run_task, work));
    if (status) {
        release_values(work);
        free(work);
    }
    return ort_status(status);
}
