/* Stirs seeds and counters into random-looking words. Replay tokens rest on the exact values. */
#ifndef POOLPROOF_PROBE_MIX_H
#define POOLPROOF_PROBE_MIX_H

#include <stdint.h>

/* SplitMix64's finaliser over two words. */
static inline uint64_t pp_mix(uint64_t first, uint64_t second) {
    uint64_t value = first * UINT64_C(0x9e3779b97f4a7c15) + second + 1;
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

/* Moves `state` on, and returns a number below `choices`. */
static inline uint32_t pp_draw(uint64_t *state, uint32_t choices) {
    *state = pp_mix(*state, 0);
    return (uint32_t)(*state >> 32) % choices;
}

#endif
