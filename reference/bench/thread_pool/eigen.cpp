/* Eigen's pool. With the variant "shards" the caller and each worker get an equal part of a loop.
 * Otherwise Eigen splits it, and there is a worker for each thread, since the caller only waits. */
#include "library.h"

#include <atomic>
#include <cstring>
#include <unsupported/Eigen/CXX11/Tensor>

namespace {

Eigen::ThreadPool *pool;
Eigen::ThreadPoolDevice *device;
std::atomic<size_t> unfinished;
Eigen::Notification *finished;

void run_range(pp_item item, void *context, size_t begin, size_t end) {
    for (size_t index = begin; index < end; index++)
        item(context, index);
}

void loop_over_shards(size_t count, pp_item item, void *context) {
    unsigned workers = pool->NumThreads();
    Eigen::Barrier done(workers);
    for (size_t shard = 1; shard <= workers; shard++)
        pool->Schedule([=, &done] {
            run_range(item, context, count * shard / (workers + 1),
                      count * (shard + 1) / (workers + 1));
            done.Notify();
        });
    run_range(item, context, 0, count / (workers + 1));
    done.Wait();
}

void loop_on_device(size_t count, pp_item item, void *context) {
    const Eigen::TensorOpCost worth_splitting(0, 0, 1e6);
    device->parallelFor(
        static_cast<Eigen::Index>(count), worth_splitting,
        [=](Eigen::Index begin, Eigen::Index end) { run_range(item, context, begin, end); });
}

void finish_one() {
    if (--unfinished == 0)
        finished->Notify();
}

void submit(pp_step task, void *context) {
    unfinished++;
    pool->Schedule([=] {
        task(context);
        finish_one();
    });
}

void branch(pp_step task, void *left, void *right) {
    submit(task, left);
    submit(task, right);
}

void with_tasks(pp_step produce, void *context) {
    Eigen::Notification all_finished;
    finished = &all_finished;
    unfinished = 1;
    produce(context);
    finish_one();
    all_finished.Wait();
    finished = nullptr;
}

} // namespace

pp_library pp_library_start(const pp_setting *setting) {
    bool has_shards = std::strcmp(setting->variant, "shards") == 0;
    int workers = static_cast<int>(setting->threads) - (has_shards ? 1 : 0);
    pool = new Eigen::ThreadPool(workers);
    device = new Eigen::ThreadPoolDevice(pool, workers);
    return {has_shards ? loop_over_shards : loop_on_device, with_tasks, submit, branch};
}
