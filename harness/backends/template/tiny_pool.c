#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "tiny_pool.h"

#include <errno.h>
#include <mntent.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct task {
    void (*function)(void *argument);
    void *argument;
    struct task *next;
} task;

struct tiny_pool {
    pthread_mutex_t mutex; /* guards all but the threads */
    pthread_cond_t has_work, is_idle;
    task *first, **last;
    size_t unfinished;
    bool paused, stopping;
    unsigned thread_count;
    pthread_t threads[];
};

static void *work(void *argument) {
    tiny_pool *pool = argument;
    pthread_mutex_lock(&pool->mutex);
    while (pool->first || !pool->stopping) {
        task *next = pool->first;
        if (!next || pool->paused) {
            pthread_cond_wait(&pool->has_work, &pool->mutex);
            continue;
        }
        if (!(pool->first = next->next))
            pool->last = &pool->first;
        pthread_mutex_unlock(&pool->mutex);
        next->function(next->argument);
        free(next);
        pthread_mutex_lock(&pool->mutex);
        if (--pool->unfinished == 0)
            pthread_cond_broadcast(&pool->is_idle);
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

/* Finds where the CPU controller is mounted: by itself in version 1, or else with all the rest. */
static void find_cgroups(char *top, size_t size) {
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return;
    struct mntent mount;
    for (char line[1024]; getmntent_r(mounts, &mount, line, sizeof line);) {
        bool is_own = strcmp(mount.mnt_type, "cgroup") == 0 && hasmntopt(&mount, "cpu");
        if (is_own || (!*top && strcmp(mount.mnt_type, "cgroup2") == 0))
            snprintf(top, size, "%s", mount.mnt_dir);
        if (is_own)
            break;
    }
    endmntent(mounts);
}

/* Returns the number at `position` in a cgroup's file, or 0 if there is none. */
static long read_setting(const char *folder, const char *file, int position) {
    char path[1024], text[64] = "", *next = text;
    snprintf(path, sizeof path, "%s/%s", folder, file);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return 0;
    long number = 0;
    for (bool read = fgets(text, sizeof text, stream); read && position >= 0; position--)
        number = strtol(next, &next, 10);
    fclose(stream);
    return number;
}

/* Lowers `cpus` to the quota of a cgroup, of version 2 or 1, and of each that it is inside. */
static unsigned within_quota(unsigned cpus, const char *top, const char *group) {
    for (int length = 0; length <= (int)strlen(group); length++) {
        if (group[length] != '/' && group[length] != '\n')
            continue;
        char folder[768];
        snprintf(folder, sizeof folder, "%s%.*s", top, length, group);
        long quota =
            read_setting(folder, "cpu.max", 0) + read_setting(folder, "cpu.cfs_quota_us", 0);
        long period =
            read_setting(folder, "cpu.max", 1) + read_setting(folder, "cpu.cfs_period_us", 0);
        if (quota > 0 && period > 0 && (quota - 1) / period < cpus)
            cpus = (unsigned)((quota - 1) / period + 1);
    }
    return cpus;
}

static unsigned usable_cpus(void) {
    cpu_set_t mask;
    unsigned cpus = sched_getaffinity(0, sizeof mask, &mask) == 0 ? (unsigned)CPU_COUNT(&mask) : 1;
    char top[256] = "";
    find_cgroups(top, sizeof top);
    FILE *groups = fopen("/proc/self/cgroup", "re");
    /* A container sees only the end of its group's path, so each ending is tried. */
    for (char line[512]; groups && fgets(line, sizeof line, groups);)
        for (const char *group = strchr(line, '/'); group; group = strchr(group + 1, '/'))
            cpus = within_quota(cpus, top, group);
    if (groups)
        fclose(groups);
    return cpus;
}

int tiny_pool_create(unsigned threads, bool paused, tiny_pool **created) {
    threads = threads ? threads : usable_cpus();
    tiny_pool *pool = calloc(1, sizeof *pool + threads * sizeof *pool->threads);
    if (!pool)
        return ENOMEM;
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->is_idle, NULL);
    pool->last = &pool->first;
    pool->paused = paused;
    for (; pool->thread_count < threads; pool->thread_count++) {
        int error = pthread_create(&pool->threads[pool->thread_count], NULL, work, pool);
        if (error) {
            tiny_pool_destroy(pool);
            return error;
        }
    }
    *created = pool;
    return 0;
}

int tiny_pool_submit(tiny_pool *pool, void (*function)(void *argument), void *argument) {
    task *added = malloc(sizeof *added);
    if (!added)
        return ENOMEM;
    *added = (task){function, argument, NULL};
    pthread_mutex_lock(&pool->mutex);
    *pool->last = added;
    pool->last = &added->next;
    pool->unfinished++;
    pthread_cond_signal(&pool->has_work);
    pthread_mutex_unlock(&pool->mutex);
    return 0;
}

void tiny_pool_wait(tiny_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    while (pool->unfinished > 0)
        pthread_cond_wait(&pool->is_idle, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
}

void tiny_pool_pause(tiny_pool *pool, bool paused) {
    pthread_mutex_lock(&pool->mutex);
    pool->paused = paused;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->mutex);
}

size_t tiny_pool_cancel(tiny_pool *pool) {
    size_t dropped = 0;
    pthread_mutex_lock(&pool->mutex);
    for (task *next; (next = pool->first); dropped++) {
        pool->first = next->next;
        free(next);
    }
    pool->last = &pool->first;
    if ((pool->unfinished -= dropped) == 0)
        pthread_cond_broadcast(&pool->is_idle);
    pthread_mutex_unlock(&pool->mutex);
    return dropped;
}

int tiny_pool_destroy(tiny_pool *pool) {
    for (unsigned i = 0; i < pool->thread_count; i++)
        if (pthread_equal(pool->threads[i], pthread_self()))
            return EDEADLK;
    tiny_pool_pause(pool, false);
    /* Running tasks may submit more, and may need every thread for them. */
    tiny_pool_wait(pool);
    pthread_mutex_lock(&pool->mutex);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->mutex);
    for (unsigned i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->is_idle);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
    return 0;
}
