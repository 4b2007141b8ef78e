#ifndef UTIL_CLOCK_H
#define UTIL_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Seconds since an arbitrary start, for measuring how long something takes. */
static inline double clock_seconds(void)
{
        struct timespec now;

        clock_gettime(CLOCK_MONOTONIC, &now);
        return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline uint32_t time_digest(struct timespec time)
{
        return (uint32_t)time.tv_sec * UINT32_C(1000000007) + (uint32_t)time.tv_nsec;
}

#endif
