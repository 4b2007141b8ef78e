/* The options that follow -o. */
#ifndef CLI_MOUNT_SETTINGS_H
#define CLI_MOUNT_SETTINGS_H

#include <limits.h>

#include "cli/arguments.h"

struct mount_settings {
        bool read_only;
        bool allow_other;
        bool suid;
        bool dev;
        bool trusted;
        bool shared;
        bool log_paths;
        bool no_atime;
        unsigned idle_seconds;
        char generic[1024]; /* for libfuse, joined by commas */

        struct secret_source secret; /* the command line's, or one that points into secret_path */
        char secret_path[PATH_MAX];
};

/* Returns 0, or EXIT_USAGE after a message. Of two opposite options the last counts. */
int mount_settings_parse(struct mount_settings *settings, const struct arguments *arguments);

#endif
