/* Stands in for the scheduler in sanitizer builds, whose run-times interpose the same calls. */
#include "probe/schedule.h"
#include "probe/scheduler/lifecycle.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

void pp_schedule_start(pp_schedule *schedule) {
    abort();
}

bool pp_schedule_active(void) {
    return false;
}

void pp_schedule_point(const void *object, bool writes, const char *what) {}

uint32_t pp_schedule_choose(uint32_t choices) {
    return 0;
}

bool pp_schedule_work(pp_work *work) {
    return false;
}

int pp_schedule_thread_number(long id) {
    return -1;
}

void pp_schedule_release(const void *object) {}
void pp_schedule_acquire(const void *object) {}
void pp_schedule_witness(const void *object) {}
void pp_schedule_write_result(const void *result, size_t size) {}
void pp_schedule_read_results(const void *results, size_t size) {}
void pp_schedule_note_free(const void *block, size_t size, uintptr_t caller) {}
void pp_schedule_note_fresh(const void *memory, size_t size) {}
void pp_schedule_note_signal(int number) {}
void pp_schedule_prepare(void) {}
void pp_schedule_suspend(void) {}
void pp_schedule_rewind(void) {}
void pp_schedule_settle(void) {}

void pp_program_starts_thread(void) {}
void pp_program_attaches(const void *finding) {}

pp_thread *pp_thread_announce(uintptr_t routine, const pthread_attr_t *attributes,
                              uintptr_t caller) {
    return NULL;
}

void pp_thread_launch(pp_thread *thread, const pthread_t *handle, uintptr_t caller) {}
void pp_thread_enter(pp_thread *thread) {}

pp_join_result pp_thread_await(pthread_t handle, bool wait, clockid_t clock,
                               const struct timespec *deadline, uintptr_t caller) {
    return PP_JOIN_UNSCHEDULED;
}
