/* The journal: the little that a resumed migration cannot learn from the tree itself. Private to
 * the store.
 *
 * The file holds the whole state twice, each copy authenticated. A save replaces one copy and
 * syncs, then the other, so a torn write spares one. Nothing acts on a state until both copies hold
 * it, so damage to one never brings back an older state that is no longer true. */
#ifndef STORE_JOURNAL_H
#define STORE_JOURNAL_H

#include "store/canary.h"
#include "store/store.h"
#include "volume/volume.h"

#include <linux/limits.h>
#include <pthread.h>
#include <sys/stat.h>

#define MAX_SAVED_ATTRS 1024

/* An online run leaves room for the modes that moving a directory's attribute overrides. */
#define MAX_SAVED_TIMES (MAX_SAVED_ATTRS - 16)

/* A keyed hash of a plaintext path, a nonce or a directory's id. Unlike an inode number, it
 * survives a copy. */
struct tag {
        uint8_t bytes[16];
};

/* The mode and times of an entry, from before the migration disturbed them. */
struct saved_attrs {
        enum {
                ATTRS_FREE,
                ATTRS_RECOVERED, /* from an earlier run; the entry has not been met yet */
                ATTRS_HELD,      /* the entry is being disturbed */
                ATTRS_RESTORED,  /* put back, but not yet durably */
        } state;
        struct tag path;
        uint64_t inode; /* for readers, which know no path; 0 if the folder has been copied since */
        mode_t mode;
        struct timespec times[2];
        struct inode *holder; /* a reference, in an online run: see saved_times.h */
};

/* The one file that is being converted in place. */
struct part_record {
        off_t size;     /* 0 if there is no such file */
        off_t boundary; /* the part file holds the content before it, the old file the rest */
        struct canaries canaries;
        off_t first_punched;   /* a backing offset that the first window punches, or 0 */
        uint64_t inode, links; /* online, links is 0 once the file may have been given up */
        struct tag path, old_nonce, new_nonce;
};

/* A directory's attribute, as it was stored, while it makes room for its new form. */
struct saved_xattr {
        struct tag path;
        char name[XATTR_NAME_MAX + 1]; /* empty if there is none */
        size_t length;
        uint8_t value[XATTR_SIZE_MAX];
};

struct journal_head {
        uint8_t migration[MIGRATION_ID_SIZE];
        uint64_t sequence;
        struct migration_progress progress;
};

struct journal {
        pthread_mutex_t lock; /* online, for a change and its save, unless the gate is closed */
        int fd;
        uint8_t *key;
        int older_copy;
        bool is_sound; /* the file is open, and the last save has not failed */
        bool has_unsaved_attrs;
        bool is_online; /* so the split file may have been renamed, resized or written to */
        unsigned override_failures; /* of the process, when the journal was opened */
        unsigned overrides_at_sync;
        int sync_error; /* of a sync that made room for saved attributes */

        struct journal_head head;
        uint64_t root_inode, own_inode; /* when it was saved; a copy of the folder has others */
        struct part_record part;
        struct saved_xattr xattr;
        size_t attrs_count; /* those from here on are free */
        struct saved_attrs attrs[MAX_SAVED_ATTRS];
};

/* An empty journal for the volume's unfinished migration, or NULL without memory. */
struct journal *journal_new(const struct volume *volume);
void journal_free(struct journal *journal);

/* Reads the file. -ENOENT if there is none, ERR_DAMAGED if neither copy is authentic. */
int journal_load(struct journal *journal, int root);

/* Reads just the head of the newest sound copy. Without a key, only its checksum is tested. */
bool journal_read_head(int root, const uint8_t *key, struct journal_head *head);

/* Makes the file ready for saving, with all its space set aside. */
int journal_open(struct journal *journal, int root);

int journal_save(struct journal *journal);

struct tag journal_tag_of_nonce(const struct journal *journal, const uint8_t *nonce);
bool tags_equal(const struct tag *a, const struct tag *b);

#endif
