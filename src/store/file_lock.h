/* The state of an open file, and one operation's lock on it. Private to the store.
 *
 * Only a lock on the whole file may shrink it or change its nonce, so under any other lock the
 * nonce stays and the size only grows. */
#ifndef STORE_FILE_LOCK_H
#define STORE_FILE_LOCK_H

#include "format/header.h"
#include "format/layout.h"
#include "store/store.h"
#include "util/mode_override.h"
#include "util/range_lock.h"

#include <stdatomic.h>
#include <sys/stat.h>

/* What is known of the backing file. */
struct file_state {
        bool loaded;
        bool clean_tail; /* nothing stale lies past the size, in memory or on the disk */
        enum header header;
        uint8_t nonce[NONCE_SIZE];
        off_t size;
        off_t backing_size;
};

/* Linux reports a failed write-back once to each descriptor, and all who have a file open share one
 * of ours. So failures are counted, and each open file remembers how many it has heard of. */
struct write_errors {
        _Atomic uint32_t syncs;
        _Atomic uint32_t writebacks; /* from the mount's page cache */
        atomic_int latest;
};

struct file {
        const struct store *store;
        const struct keyset *keys; /* NULL for a plain file */
        int fd; /* borrowed; open for reading, and for writing before the file is changed */
        struct write_errors *errors; /* may be NULL */

        /* While a migration converts a large file in place, its first bytes exist only in another
         * file. This is how many, or the error that keeps us from knowing. */
        _Atomic off_t moved;
        struct file *moved_to;

        atomic_bool changed;         /* since file_put last cleared this */
        atomic_bool unflushed;       /* changed since file_flush */
        atomic_bool durable;         /* synced, and not changed since */
        atomic_bool wrote_filler;    /* the filler has been written, and not punched since */
        _Atomic off_t unsynced_from; /* no page from this backing offset on has ever been synced */

        /* For a reader, under the resize lock: the holes before this end are real ones. */
        struct {
                off_t end;
                uint8_t nonce[NONCE_SIZE];
        } awaited;

        /* Taken in this order. */
        struct range_lock sectors;
        pthread_mutex_t resize;   /* held while the state is loaded or the file is extended */
        pthread_rwlock_t syncing; /* held for reading from a sync until its failure is counted */
        pthread_mutex_t lock;     /* guards the state */
        struct file_state state;
};

/* Evaluates a call that changes the backing file. Some servers check the mode again at each. */
#define WITH_WRITE_BIT(file, call)                                                                 \
        ((int)WITH_MODE_OVERRIDE((file)->store->may_override_mode && !(file)->store->journal,      \
                                 (file)->fd, call))

/* Touches nothing on disk. */
void file_init(struct file *file, const struct store *store, const struct keyset *keys, int fd);

struct file_lock {
        struct file *file;
        const struct settings *settings;
        struct range range;
        bool changes;
        struct file_state state; /* a copy */
        uint8_t *scratch;
};

/* On failure nothing is locked. */
int file_lock_sectors(struct file_lock *lock, struct file *file, uint64_t first, uint64_t last,
                      bool exclusive);
int file_lock_whole(struct file_lock *lock, struct file *file);

/* Locks the whole file without reading it, so the state may not be loaded. */
void file_lock_unread(struct file_lock *lock, struct file *file);

void file_unlock(struct file_lock *lock);

/* The attributes of the backing file, from which its size is taken. */
int file_stat_backing(const struct file *file, struct stat *st);

/* Gives the state, and loads it if need be. */
int file_inspect(struct file *file, struct file_state *state);

/* Spares a file that was just made the reading of its state. */
void file_mark_empty(struct file *file);

/* Has the state read from the disk again. */
void file_reload(struct file *file);

/* The state as it is now, loaded or not. */
struct file_state file_state_latest(struct file *file);

/* Makes the lock's state the file's. Needs the whole file or its resize lock. */
void file_state_publish(const struct file_lock *lock);

/* Whether another process has emptied or shortened the file since its state was read, so that what
 * was just deciphered may be garbage. If so, the next lock reads the state again. */
bool file_state_is_outdated(struct file_lock *lock);

/* After a failure: the next lock reads the state from the disk again. */
void file_state_invalidate(struct file_lock *lock);

/* Waits for whoever is reading. */
void file_set_moved(struct file *file, off_t moved, struct file *to);

/* Reads the header of any backing file. Returns an enum header: damage is a result here. */
int header_read(int fd, const struct keyset *keys, uint8_t nonce[NONCE_SIZE]);

/* Writes what is no sector: a header, or zeros. */
int backing_write(const struct file *file, const void *data, size_t length, off_t offset);

/* Returns 1 if up to two pages of the backing file are zeros, as a hole is, and otherwise 0. */
int backing_is_blank(const struct file *file, off_t offset, off_t length);

#endif
