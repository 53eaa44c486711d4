/* Preloaded by faults.py: adds the seconds in the file $WALL_CLOCK_STEP to the wall clock.
   libfaketime cannot serve, since its 0.9.10 breaks the monotonic sleep of Python 3.11. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static long step_s(void) {
    char text[16] = "";
    int file = open(getenv("WALL_CLOCK_STEP"), O_RDONLY);
    read(file, text, sizeof text - 1);
    close(file);
    return atol(text);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    int result = syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME) now->tv_sec += step_s();
    return result;
}

int gettimeofday(struct timeval *now, void *zone) {
    int result = syscall(SYS_gettimeofday, now, zone);
    now->tv_sec += step_s();
    return result;
}
