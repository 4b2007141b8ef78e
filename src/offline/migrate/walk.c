#include "offline/migrate/walk.h"

#include "store/dir.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

/* A directory's scan pauses when this many bytes of subdirectory names wait, in it or in all. */
#define LEVEL_NAMES_MOST (256 * KIB)
#define ALL_NAMES_MOST (4 * MIB)

#define PAUSE 1

/* One directory on the way from the root to the present one, which alone is pinned. */
struct level {
        struct level *above;
        struct folder *folder;
        off_t position;
        bool scanned;

        char *names; /* of subdirectories, each ending in a NUL */
        size_t length, room, next;
};

struct walk {
        struct migrator *m;
        const struct walker *walker;
        struct level *level;
        size_t waiting; /* bytes of names, at all levels */
};

static int queue_name(struct walk *walk, const char *name)
{
        struct level *level = walk->level;
        size_t size = strlen(name) + 1;
        if (level->length + size > level->room) {
                size_t room = 2 * (level->length + size);
                char *names = realloc(level->names, room);
                if (!names)
                        return -ENOMEM;
                level->names = names;
                level->room = room;
        }
        memcpy(level->names + level->length, name, size);
        level->length += size;
        walk->waiting += size;
        return level->length >= LEVEL_NAMES_MOST || walk->waiting >= ALL_NAMES_MOST ? PAUSE : 0;
}

/* Returns 1 if the entry is one of the folder's under the store's keys. */
static int deciphers(const struct store *store, const struct folder *folder, const char *entry,
                     struct plain_name *name)
{
        if (!store->keys || !folder->has_id)
                return 0;
        int err = dir_decode(store, folder->fd, store->keys, entry, name);
        if (err)
                return err == -EBADMSG || err == -EIO ? 0 : err;
        return memcmp(&name->id, &folder->id, sizeof(folder->id)) == 0;
}

/* Returns an enum found_kind. */
static int classify(const struct migrator *m, const struct folder *folder, const char *entry,
                    struct plain_name *name)
{
        int result = deciphers(&m->old, folder, entry, name);
        if (result)
                return result < 0 ? result : FOUND_OLD;
        result = deciphers(&m->new, folder, entry, name);
        if (result)
                return result < 0 ? result : FOUND_NEW;
        return name_shape(entry) == SHAPE_SIDE ? FOUND_SIDE : FOUND_STRANGER;
}

static bool is_directory(const struct folder *folder, const struct backing_entry *entry)
{
        struct stat st;
        if (entry->type != DT_UNKNOWN)
                return entry->type == DT_DIR;
        return backing_stat(folder->fd, entry->name, &st) == 0 && S_ISDIR(st.st_mode);
}

static int take_entry(void *context, const struct backing_entry *entry)
{
        struct walk *walk = context;
        struct folder *folder = walk->level->folder;
        walk->level->position = entry->next;
        if (migrator_must_stop(walk->m))
                return -EINTR;
        if (is_dot_or_dot_dot(entry->name))
                return 0;

        struct plain_name name;
        int kind = classify(walk->m, folder, entry->name, &name);
        if (kind < 0 || (kind == FOUND_STRANGER && name_shape(entry->name) == SHAPE_RESERVED))
                return kind < 0 ? kind : 0;

        bool named = kind == FOUND_OLD || kind == FOUND_NEW;
        struct found found = { (enum found_kind)kind, entry->name, named ? name.text : NULL };
        int err = walk->walker->visit(walk->m, folder, &found);
        return !err && named && is_directory(folder, entry) ? queue_name(walk, name.text) : err;
}

static int scan(struct walk *walk)
{
        struct level *level = walk->level;
        walk->waiting -= level->length;
        level->length = level->next = 0;

        int result = backing_scan(level->folder->fd, level->position, 0, take_entry, walk);
        level->scanned = result == 0;
        return result < 0 ? migrator_fail(walk->m, level->folder, NULL, "list it", result) : 0;
}

/* Takes over the caller's pin. */
static int push(struct walk *walk, struct folder *folder)
{
        struct level *level = calloc(1, sizeof(*level));
        if (!level) {
                folder_unpin(walk->m, folder);
                return migrator_fail(walk->m, NULL, NULL, "go on", -ENOMEM);
        }
        level->above = walk->level;
        level->folder = folder_hold(folder);
        walk->level = level;
        if (level->above)
                folder_unpin(walk->m, level->above->folder);
        return walk->walker->enter ? walk->walker->enter(walk->m, folder) : 0;
}

static void pop(struct walk *walk)
{
        struct level *level = walk->level;
        walk->level = level->above;
        walk->waiting -= level->length;
        folder_release(level->folder);
        free(level->names);
        free(level);
}

static int descend(struct walk *walk)
{
        struct level *level = walk->level;
        const char *name = level->names + level->next;
        level->next += strlen(name) + 1;

        struct folder *child = folder_new(level->folder, name);
        if (!child)
                return migrator_fail(walk->m, NULL, NULL, "go on", -ENOMEM);
        int err = folder_pin(walk->m, child);
        if (!err)
                err = push(walk, child);
        folder_release(child);

        if (err == -EAGAIN && walk->walker->pass_over) {
                walk->walker->pass_over(walk->m);
                return 0;
        }
        return err;
}

static int ascend(struct walk *walk)
{
        struct folder *folder = walk->level->folder;
        int err = folder->parent ? folder_pin_parent(walk->m, folder) : 0;
        if (err)
                return err;
        if (folder->parent && walk->walker->leave)
                err = walk->walker->leave(walk->m, folder);
        folder_unpin(walk->m, folder);
        pop(walk);
        return err;
}

int walk_volume(struct migrator *m, const struct walker *walker)
{
        struct walk state = { .m = m, .walker = walker };
        int err = folder_pin(m, m->root);
        if (!err)
                err = push(&state, m->root);

        while (!err && state.level) {
                if (state.level->next < state.level->length)
                        err = descend(&state);
                else if (!state.level->scanned)
                        err = scan(&state);
                else
                        err = ascend(&state);
        }

        if (state.level)
                folder_unpin(m, state.level->folder);
        while (state.level)
                pop(&state);
        return err ? err : m->error;
}
