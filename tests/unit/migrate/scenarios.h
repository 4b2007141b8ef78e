/* The small migrations that the faults are tried on. */
#ifndef TEST_SCENARIOS_H
#define TEST_SCENARIOS_H

#include "foreground.h"
#include "format/settings.h"

#define KIB 1024

struct scenario {
        void (*build)(void);
        const struct settings *from, *to;
        bool new_key, unprivileged, has_damage, ignores_syncfs, cannot_punch;
        bool has_conflict; /* which keeps the old keys, unless a program resolves it in time */
        bool needs_root;   /* to look into closed entries */
        bool is_variant;   /* of another, so that a sample of its steps will do */
        bool is_tiny;      /* so that every step is tried, although it is online */
        bool online, cancels;
        const struct action (*programs)[MAX_ACTIONS]; /* for an online one; the last is empty */
        uint64_t free_space;
        unsigned free_inodes;
        size_t attribute_room;
};

/* The last has no name. */
extern const struct named_scenario {
        const char *name;
        const struct scenario *scenario;
} scenarios[];

#endif
