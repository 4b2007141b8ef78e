/* Looking through a whole volume for damage, and mending what can be mended. */
#ifndef OFFLINE_CHECK_CHECK_H
#define OFFLINE_CHECK_CHECK_H

#include "offline/walk.h"

struct check {
        struct observer *observer;
        struct location *root;
        bool repair; /* needs a writable store that is not being migrated */

        /* Results. */
        unsigned long directories, entries; /* entries leaves out directories */
        atomic_bool needs_previous;         /* something may still be under previous keys */
};

/* Tells the observer of each finding. All repairs are durable on return. */
void check_run(struct check *check);

#endif
