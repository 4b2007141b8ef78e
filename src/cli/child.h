/* Running another program and reading what it prints. */
#ifndef CLI_CHILD_H
#define CLI_CHILD_H

#include <sys/types.h>

struct child {
        pid_t pid;
        int output; /* the reading end of a pipe */
};

/* Finds argv[0] on the PATH and starts it with one of its descriptors, captured, on the pipe.
 * Returns 0 or a negative errno. */
int child_start(struct child *child, const char *const argv[], int captured);

/* Closes the pipe and waits. Returns the exit status, or 128 plus the signal that ended it. */
int child_wait(struct child *child);

#endif
