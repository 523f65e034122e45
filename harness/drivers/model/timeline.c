#include "drivers/model/timeline.h"

#include "drivers/model/hardware.h"

static uint64_t now = 1, run_began = 1, first_reading, pace = 1;
static uint64_t moments;

/* By number, in a ring that grows until it holds PP_SIMULATOR_HISTORY. */
static pp_simulator_command *commands;
static uint64_t room, newest;

uint64_t pp_sim_now(void) {
    return now;
}

uint64_t pp_sim_counter_at(uint64_t time) {
    return (first_reading + time - run_began) &
           UINT64_MAX >> (64 - pp_sim_trait(PP_TRAIT_CLOCK_BITS));
}

static pp_simulator_command *find(uint64_t number) {
    bool kept = number > 0 && number <= newest && newest - number < room;
    return kept ? &commands[(number - 1) % room] : NULL;
}

void pp_sim_timeline_add(const pp_simulator_command *command) {
    if (newest == room && room < PP_SIMULATOR_HISTORY) {
        room = room ? 2 * room : 16;
        commands = pp_sim_reallocate(commands, room * sizeof *commands);
    }
    commands[newest++ % room] = *command;
}

void pp_sim_timeline_start(uint64_t number) {
    pp_simulator_command *command = find(number);
    if (command && !command->started)
        command->started = ++moments;
}

void pp_sim_timeline_end(uint64_t number, bool dropped) {
    if (!dropped)
        now += pace;
    pp_simulator_command *command = find(number);
    if (!command)
        return;
    command->ended = ++moments;
    command->dropped = dropped;
    command->time = now - run_began;
}

bool pp_simulator_describe(uint64_t number, pp_simulator_command *command) {
    PP_SIM_CONTROL();
    pp_sim_current.news.learns = PP_SIM_NEWS_WORK;
    const pp_simulator_command *found = find(number);
    if (found)
        *command = *found;
    return found != NULL;
}

bool pp_simulator_start_clock(uint64_t ticks) {
    PP_SIM_CONTROL();
    if (newest == 0)
        first_reading = ticks;
    return newest == 0;
}

void pp_simulator_pace(uint64_t ticks) {
    PP_SIM_CONTROL();
    pace = ticks;
}

uint64_t pp_simulator_advance(uint64_t ticks) {
    PP_SIM_CONTROL();
    now += ticks;
    return now - run_began;
}

void pp_sim_restore_timeline(void) {
    run_began = now;
    first_reading = moments = newest = 0;
    pace = 1;
}
