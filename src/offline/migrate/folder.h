/* A directory of the volume, known by its plaintext path, so that it can be found again whichever
 * keys its name is under by then. It has a descriptor only while it is pinned.
 *
 * Whatever disturbs its mode or times is noted in the journal first, and undone afterwards. */
#ifndef MIGRATE_FOLDER_H
#define MIGRATE_FOLDER_H

#include "offline/migrate/migrator.h"
#include "store/name.h"

struct folder {
        struct folder *parent; /* NULL for the root */
        unsigned references, pins;
        struct tag tag;

        bool id_is_loaded, has_id;
        struct dir_id id;
        bool under_old_name;
        bool in_batch;

        /* While it is pinned. */
        int fd;
        struct stat st; /* as it should be left */
        mode_t lent;    /* the owner's permissions that are added for now */
        struct note *note;

        char name[];
};

/* The root is pinned for good. */
int folder_open_root(struct migrator *m);
void folder_close_root(struct migrator *m);

/* Gives one reference, or NULL without memory. */
struct folder *folder_new(struct folder *parent, const char *name);
struct folder *folder_hold(struct folder *folder);
void folder_release(struct folder *folder);

/* A pin is a reference too. A folder that its owner may not list or search is opened up until the
 * last pin goes; while planning, it gives -EAGAIN instead, silently. */
int folder_pin(struct migrator *m, struct folder *folder);
void folder_unpin(struct migrator *m, struct folder *folder);

/* The same for the parent of a pinned folder, in one step however deep it lies. */
int folder_pin_parent(struct migrator *m, struct folder *child);

/* To change a pinned folder: note it, save the journal, unlock it, change it, settle it. */
int folder_note(struct migrator *m, struct folder *folder);
int folder_unlock(struct migrator *m, struct folder *folder);
int folder_settle(struct migrator *m, struct folder *folder);

/* Puts back what an interrupted run noted of an entry, if anything, and updates st. */
int recover_from_note(struct migrator *m, const struct tag *path, int fd, struct stat *st);

struct tag folder_tag_of(const struct folder *folder, const char *name);

/* The stored name of an entry, under the store's keys. */
void folder_encode(const struct folder *folder, const struct store *store, const char *name,
                   struct stored_name *stored);

/* The plaintext path of an entry or, without a name, of the folder. The caller frees it. */
char *folder_path(const struct folder *folder, const char *name);

#endif
