/* The kernels and variables that nvcc's code registers as a program or library loads. The driver
 * hears of them on first use. It reads no values, so a variable starts as zeros. */
#include "drivers/cuda/runtime/runtime.h"
#include "drivers/model/model.h"
#include "probe/lock.h"
#include "probe/module.h"
#include "probe/shortfall.h"

#include <search.h>
#include <stdatomic.h>

typedef struct instance {
    unsigned long long context; /* its id, which a reset changes */
    CUdeviceptr address;
    struct instance *next;
} instance;

typedef struct listing {
    const void *host; /* the function or variable by which the program names it */
    struct binary *binary;
    const char *name;
    size_t size; /* 0 for a kernel */
    bool is_managed;
    _Atomic(CUkernel) kernel;
    _Atomic(instance *) instances;
    struct listing *next;
} listing;

typedef struct binary {
    const void *image;
    _Atomic(CUlibrary) library;
    listing *listings;
    bool is_started;
    struct binary *next_started;
} binary;

/* What __cudaRegisterFatBinary is given. */
typedef struct wrapper {
    int magic, version;
    const void *image;
} wrapper;

static pp_lock lock;
static void *listings;            /* a tsearch tree */
static _Atomic(binary *) started; /* those whose managed variables the host has used */

static int compare(const void *left, const void *right) {
    uintptr_t one = (uintptr_t)((const listing *)left)->host;
    uintptr_t other = (uintptr_t)((const listing *)right)->host;
    return (one > other) - (one < other);
}

binary *__cudaRegisterFatBinary(const wrapper *wrapped) {
    PP_CUDART_ON_OWN_ACCOUNT();
    binary *registered = pp_sim_allocate(sizeof *registered);
    registered->image = wrapped->image;
    return registered;
}

void __cudaRegisterFatBinaryEnd(binary *registered) {
    (void)registered;
}

/* Several binaries may register one template's kernel, and the first stands for all. */
static listing *add(binary *owner, const void *host, const char *name, size_t size) {
    PP_CUDART_ON_OWN_ACCOUNT();
    listing *added = pp_sim_allocate(sizeof *added);
    *added = (listing){
        .host = host, .binary = owner, .name = name, .size = size, .next = owner->listings};
    owner->listings = added;
    pp_lock_acquire(&lock);
    tsearch(added, &listings, compare);
    pp_lock_release(&lock);
    return added;
}

static listing *find(const void *host) {
    pp_lock_acquire(&lock);
    listing **node = tfind(&(listing){.host = host}, &listings, compare);
    listing *found = node ? *node : NULL;
    pp_lock_release(&lock);
    return found;
}

/* These take more arguments, which say nothing that is needed here. */
void __cudaRegisterFunction(binary *owner, const void *host, const char *name) {
    add(owner, host, name, 0);
}

void __cudaRegisterVar(binary *owner, const void *host, const char *address, const char *name,
                       int is_external, size_t size) {
    (void)address, (void)is_external;
    add(owner, host, name, size);
}

/* The host reaches it through `*pointer`, and it outlasts a reset. */
void __cudaRegisterManagedVar(binary *owner, void **pointer, const char *address, const char *name,
                              int is_external, size_t size) {
    enum {
        ALIGNMENT = 256
    };
    PP_CUDART_ON_OWN_ACCOUNT();
    (void)address, (void)is_external;
    char *block = pp_sim_allocate(size + ALIGNMENT);
    *pointer = block + (-(uintptr_t)block & (ALIGNMENT - 1));
    add(owner, *pointer, name, size)->is_managed = true;
}

/* Only a kernel could use what these register. */
PP_CUDART_ALIAS(__cudaRegisterHostVar, __cudaRegisterFatBinaryEnd);
PP_CUDART_ALIAS(__cudaRegisterUnifiedTable, __cudaRegisterFatBinaryEnd);

void pp_cudart_share_managed_variables(void) {
    if (!started)
        return;
    PP_CUDART_ON_OWN_ACCOUNT();
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuThreadExchangeStreamCaptureMode(&mode);
    for (const binary *owner = started; owner; owner = owner->next_started)
        for (const listing *each = owner->listings; each; each = each->next)
            if (each->is_managed)
                cuMemHostRegister((void *)each->host, each->size, CU_MEMHOSTREGISTER_DEVICEMAP);
    cuThreadExchangeStreamCaptureMode(&mode);
}

/* It comes before the host's first use of a managed variable, which copies may then be given. */
char __cudaInitModule(binary *owner) {
    if (pp_cudart_enter() != 0)
        return false;
    pp_shortfall_note_kernels(); /* it lacks its initial value */
    pp_lock_acquire(&lock);
    if (!owner->is_started) {
        owner->is_started = true;
        owner->next_started = started;
        started = owner;
    }
    pp_lock_release(&lock);
    pp_cudart_share_managed_variables();
    return true;
}

/* It is called at exit, while other threads may still launch. So the records stay, and so does what
 * the driver has loaded; only the addresses are given up, for the next library to have. */
void __cudaUnregisterFatBinary(binary *owner) {
    PP_CUDART_ON_OWN_ACCOUNT();
    pp_lock_acquire(&lock);
    for (listing *each = owner->listings; each; each = each->next) {
        listing **node = tfind(each, &listings, compare);
        if (node && *node == each)
            tdelete(each, &listings, compare);
    }
    pp_lock_release(&lock);
}

/* No lock may be held across a driver call, so racing threads each load it, and one is kept. */
static int load_kernel(listing *function) {
    PP_CUDART_ON_OWN_ACCOUNT();
    binary *owner = function->binary;
    if (!owner->library) {
        CUlibrary loaded;
        PP_CUDART_TRY(cuLibraryLoadData(&loaded, owner->image, NULL, NULL, 0, NULL, NULL, 0));
        if (!atomic_compare_exchange_strong(&owner->library, &(CUlibrary){NULL}, loaded))
            cuLibraryUnload(loaded);
    }
    CUkernel kernel;
    PP_CUDART_TRY(cuLibraryGetKernel(&kernel, owner->library, function->name));
    function->kernel = kernel;
    return 0;
}

static bool is_in_a_loaded_file(const void *address) {
    pp_module module;
    return pp_module_find((uintptr_t)address, &module);
}

int pp_cudart_find_kernel(const void *function, CUfunction *kernel) {
    listing *found = find(function);
    if (found ? found->size > 0 : !function || is_in_a_loaded_file(function))
        return PP_CUDART_INVALID_FUNCTION;
    if (found && !found->kernel)
        PP_CUDART_TRY(load_kernel(found));
    *kernel = (CUfunction)(found ? found->kernel : function);
    return 0;
}

static const instance *instance_in(const instance *first, unsigned long long context) {
    while (first && first->context != context)
        first = first->next;
    return first;
}

static int instantiate(listing *variable, unsigned long long context) {
    instance made = {.context = context};
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuThreadExchangeStreamCaptureMode(&mode);
    CUresult result = cuMemAlloc(&made.address, variable->size);
    cuThreadExchangeStreamCaptureMode(&mode);
    PP_CUDART_TRY(result);
    pp_lock_acquire(&lock);
    made.next = variable->instances;
    if (!instance_in(made.next, context)) {
        instance *kept = pp_sim_allocate(sizeof *kept);
        *kept = made;
        variable->instances = kept;
    }
    pp_lock_release(&lock);
    return 0;
}

int pp_cudart_find_variable(const void *symbol, char **address, size_t *size) {
    PP_CUDART_ON_OWN_ACCOUNT();
    listing *variable = find(symbol);
    if (!variable || variable->size == 0)
        return PP_CUDART_INVALID_SYMBOL;
    *size = variable->size;
    *address = (char *)symbol;
    if (variable->is_managed)
        return 0;
    unsigned long long context;
    PP_CUDART_TRY(cuCtxGetId(NULL, &context));
    if (!instance_in(variable->instances, context))
        PP_CUDART_TRY(instantiate(variable, context));
    *address = (char *)instance_in(variable->instances, context)->address;
    return 0;
}
