/* Why something could not be done to a volume. */
#ifndef VOLUME_FAULT_H
#define VOLUME_FAULT_H

enum fault_kind {
        FAULT_NONE,
        FAULT_SYSTEM,       /* a system call failed */
        FAULT_MISSING,      /* there is no configuration */
        FAULT_DAMAGED,      /* it does not parse, or fails its checksum */
        FAULT_FORGED,       /* it was changed by someone without the master key */
        FAULT_REFUSED,      /* it is intact, but this version will not use it or make the change */
        FAULT_WRONG_SECRET, /* the secret opens no slot */
        FAULT_MEMORY,       /* Argon2id needs more memory than there is */
        FAULT_BUSY,         /* another process has the volume */
        FAULT_MIGRATING,    /* not while a migration is unfinished */
};

struct fault {
        enum fault_kind kind;
        char text[256]; /* for the user; lacks the volume's path */
};

__attribute__((format(printf, 3, 4))) void fault_record(struct fault *fault, enum fault_kind kind,
                                                        const char *format, ...);

/* Records the fault and gives its kind, for `return fault_set(...)`. */
#define fault_set(fault, kind, ...) (fault_record(fault, kind, __VA_ARGS__), (int)(kind))

#define fault_no_memory(fault) fault_set(fault, FAULT_SYSTEM, "out of memory")

#endif
