/* oneTBB: parallel_for over a blocked_range, with the partitioner that the variant names, and a
 * task_group. */
#include "library.h"

#include <cstring>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

namespace {

/* Null while the implicit arena, which costs nothing to enter, has enough threads. */
tbb::task_arena *arena;
tbb::task_group *group;

template <typename Partitioner> void loop(size_t count, pp_item item, void *context) {
    auto run_range = [=](const tbb::blocked_range<size_t> &range) {
        pp_item local_item = item;
        void *local_context = context;
        for (size_t index = range.begin(), end = range.end(); index < end; index++)
            local_item(local_context, index);
    };
    auto run = [&] {
        tbb::parallel_for(tbb::blocked_range<size_t>(0, count), run_range, Partitioner());
    };
    if (arena)
        arena->execute(run);
    else
        run();
}

void with_tasks(pp_step produce, void *context) {
    produce(context);
    group->wait();
}

void submit(pp_step task, void *context) {
    group->run([=] { task(context); });
}

/* Quicker than the one group, whose count every task would share. */
void branch(pp_step task, void *left, void *right) {
    tbb::parallel_invoke([=] { task(left); }, [=] { task(right); });
}

} // namespace

pp_library pp_library_start(const pp_setting *setting) {
    static tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                     setting->threads);
    int threads = static_cast<int>(setting->threads);
    if (threads > tbb::info::default_concurrency())
        arena = new tbb::task_arena(threads);
    group = new tbb::task_group;
    bool is_static = std::strcmp(setting->variant, "static") == 0;
    return {is_static ? loop<tbb::static_partitioner> : loop<tbb::auto_partitioner>, with_tasks,
            submit, branch};
}
