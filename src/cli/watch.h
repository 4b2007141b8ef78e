/* Shows the findings and the progress of a walk, and lets a signal end it cleanly. One at a time.
 */
#ifndef CLI_WATCH_H
#define CLI_WATCH_H

#include "offline/walk.h"

struct watch {
        struct observer observer;
        struct progress *progress;
        bool to_stdout; /* the findings are the command's output */
};

/* If progress is shown, first measures the tree at start. */
void watch_begin(struct watch *watch, const char *activity, struct location *start, bool to_stdout);

/* Returns the exit code that the findings call for. */
int watch_end(struct watch *watch);

/* Writes text to standard output, with control characters as \xNN. */
void print_escaped(const char *text);

/* Picks the word that suits the count. */
static inline const char *plural(unsigned long count, const char *one, const char *many)
{
        return count == 1 ? one : many;
}

#endif
