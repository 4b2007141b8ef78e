#include "offline/migrate/folder.h"

#include "store/dir.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TO_LOOK_INSIDE (S_IRUSR | S_IXUSR)

struct tag folder_tag_of(const struct folder *folder, const char *name)
{
        struct tag tag;
        crypto_generichash(tag.bytes, sizeof(tag), (const uint8_t *)name, strlen(name),
                           folder->tag.bytes, sizeof(folder->tag));
        return tag;
}

void folder_encode(const struct folder *folder, const struct store *store, const char *name,
                   struct stored_name *stored)
{
        /* It cannot fail: the name was deciphered. */
        name_encode(store->keys, &folder->id, name, stored);
}

static char *prepend(char *at, const char *name)
{
        for (size_t length = strlen(name); length > 0;)
                *--at = name[--length];
        *--at = '/';
        return at;
}

char *folder_path(const struct folder *folder, const char *name)
{
        size_t length = name ? 1 + strlen(name) : 0;
        for (const struct folder *up = folder; up->parent; up = up->parent)
                length += 1 + strlen(up->name);
        if (length == 0)
                return strdup("/");

        char *path = calloc(1, length + 1);
        if (!path)
                return NULL;
        char *at = name ? prepend(path + length, name) : path + length;
        for (const struct folder *up = folder; up->parent; up = up->parent)
                at = prepend(at, up->name);
        return path;
}

struct folder *folder_new(struct folder *parent, const char *name)
{
        struct folder *folder = calloc(1, sizeof(*folder) + strlen(name) + 1);
        if (!folder)
                return NULL;
        folder->references = 1;
        folder->fd = -1;
        memcpy(folder->name, name, strlen(name) + 1);
        if (parent) {
                folder->parent = folder_hold(parent);
                folder->tag = folder_tag_of(parent, name);
        }
        return folder;
}

struct folder *folder_hold(struct folder *folder)
{
        folder->references++;
        return folder;
}

void folder_release(struct folder *folder)
{
        while (folder && --folder->references == 0) {
                struct folder *parent = folder->parent;
                free(folder);
                folder = parent;
        }
}

int recover_from_note(struct migrator *m, const struct tag *path, int fd, struct stat *st)
{
        struct note *note = m->journal ? journal_find_note(m->journal, path) : NULL;
        if (!note || note->state != NOTE_RECOVERED)
                return 0;

        int err = (st->st_mode & ALLPERMS) == note->mode ? 0 : backing_chmod(fd, note->mode);
        if (!err)
                err = backing_set_times(fd, note->times);
        if (!err)
                err = backing_stat(fd, "", st);
        if (!err)
                note->state = NOTE_SETTLED;
        return err;
}

static int lend(struct folder *folder, mode_t permissions)
{
        permissions &= ~folder->st.st_mode;
        if (permissions == folder->lent)
                return 0;
        int err = backing_chmod(folder->fd, (folder->st.st_mode & ALLPERMS) | permissions);
        if (!err)
                folder->lent = permissions;
        return err;
}

static bool is_closed(const struct migrator *m, const struct folder *folder)
{
        return !m->privileged && (folder->st.st_mode & TO_LOOK_INSIDE) != TO_LOOK_INSIDE;
}

/* The root has no note: root_preserve keeps its times, and it stays writable throughout. */
int folder_note(struct migrator *m, struct folder *folder)
{
        if (folder->note || !folder->parent)
                return 0;
        return migrator_note(m, &folder->tag, &folder->st, &folder->note);
}

int folder_unlock(struct migrator *m, struct folder *folder)
{
        int err = m->privileged || !folder->parent ? 0 : lend(folder, S_IRWXU);
        return migrator_fail(m, folder, NULL, "make it writable", err);
}

int folder_settle(struct migrator *m, struct folder *folder)
{
        const struct stat *st = &folder->st;
        int err = backing_set_times(folder->fd, (struct timespec[]){ st->st_atim, st->st_mtim });
        if (!folder->note)
                return 0;

        if (!err)
                err = lend(folder, folder->pins && is_closed(m, folder) ? TO_LOOK_INSIDE : 0);
        if (!err && m->sync_each)
                err = backing_sync_dir(folder->fd);
        if (!err && !folder->lent) {
                folder->note->state = NOTE_SETTLED;
                folder->note = NULL;
        }
        return migrator_fail(m, folder, NULL, "put back its mode and times", err);
}

/* Also swaps the descriptor, which may be an O_PATH one, for one that can be read. */
static int open_up(struct migrator *m, struct folder *folder)
{
        if (!m->journal)
                return -EAGAIN;

        int err = folder_note(m, folder);
        if (!err)
                err = migrator_save_journal(m);
        if (!err)
                err = lend(folder, TO_LOOK_INSIDE);
        int fd = err ? err : backing_reopen(&m->both, folder->fd, O_RDONLY | O_DIRECTORY);
        if (fd < 0)
                return fd;
        close(folder->fd);
        folder->fd = fd;
        return 0;
}

static int load_id(struct migrator *m, struct folder *folder)
{
        if (folder->id_is_loaded)
                return 0;

        struct store_dir dir;
        dir_init(&dir, &m->both, folder->fd);
        int err = dir_id(&dir, &folder->id);
        dir_destroy(&dir);
        folder->has_id = !err;
        folder->id_is_loaded = !err || err == -ENOENT;
        return folder->id_is_loaded ? 0 : err;
}

static int open_entry(struct migrator *m, int dir, const char *entry)
{
        int fd = backing_open(&m->both, dir, entry, O_RDONLY | O_DIRECTORY);
        return fd == -EACCES ? backing_open(&m->both, dir, entry, O_PATH | O_DIRECTORY) : fd;
}

/* Gives the folder its first pin, and takes over the descriptor, which may be an error. */
static int attach(struct migrator *m, struct folder *folder, int fd)
{
        if (fd < 0)
                return migrator_fail(m, folder, NULL, "open it", fd);
        folder_hold(folder);
        folder->pins = 1;
        folder->fd = fd;

        int err = backing_stat(fd, "", &folder->st);
        if (!err)
                err = recover_from_note(m, &folder->tag, fd, &folder->st);
        if (!err && is_closed(m, folder))
                err = open_up(m, folder);
        if (!err)
                err = load_id(m, folder);
        if (err && err != -EAGAIN)
                migrator_fail(m, folder, NULL, "open it", err);
        if (err)
                folder_unpin(m, folder);
        return err;
}

static int attach_below_parent(struct migrator *m, struct folder *folder)
{
        const struct folder *parent = folder->parent;
        struct stored_name stored;
        folder_encode(parent, &m->old, folder->name, &stored);
        int fd = open_entry(m, parent->fd, stored.entry);

        folder->under_old_name = fd != -ENOENT && fd != -ENOTDIR && fd != -ELOOP;
        if (!folder->under_old_name && m->new.keys) {
                folder_encode(parent, &m->new, folder->name, &stored);
                fd = open_entry(m, parent->fd, stored.entry);
        }
        return attach(m, folder, fd);
}

static int add_pin(struct folder *folder)
{
        folder_hold(folder)->pins++;
        return 0;
}

int folder_pin(struct migrator *m, struct folder *folder)
{
        if (folder->pins)
                return add_pin(folder);

        size_t depth = 0;
        for (struct folder *up = folder; !up->pins; up = up->parent)
                depth++;
        struct folder **way = calloc(depth, sizeof(struct folder *));
        if (!way)
                return migrator_fail(m, folder, NULL, "open it", -ENOMEM);
        way[0] = folder;
        for (size_t i = 1; i < depth; i++)
                way[i] = way[i - 1]->parent;

        /* Down from the nearest open ancestor, hand over hand. */
        int err = 0;
        for (size_t i = depth; i-- > 0 && !err;) {
                err = attach_below_parent(m, way[i]);
                if (i + 1 < depth)
                        folder_unpin(m, way[i + 1]);
        }
        free(way);
        return err;
}

int folder_pin_parent(struct migrator *m, struct folder *child)
{
        struct folder *parent = child->parent;
        if (parent->pins)
                return add_pin(parent);

        struct stat st;
        int fd = open_entry(m, child->fd, "..");
        if (fd >= 0 && backing_stat(fd, "", &st) == 0 && st.st_ino == parent->st.st_ino)
                return attach(m, parent, fd);

        /* The child has been moved, or the filesystem does not keep its inode numbers. */
        if (fd >= 0)
                close(fd);
        return folder_pin(m, parent);
}

void folder_unpin(struct migrator *m, struct folder *folder)
{
        if (--folder->pins == 0) {
                /* After a failure the note stays in the journal, and m->error ends the run. */
                if (folder->note && folder_settle(m, folder) < 0)
                        folder->note->state = NOTE_RECOVERED;
                folder->note = NULL;
                folder->lent = 0;
                close(folder->fd);
                folder->fd = -1;
        }
        folder_release(folder);
}

int folder_open_root(struct migrator *m)
{
        struct folder *root = folder_new(NULL, "");
        if (!root)
                return migrator_fail(m, NULL, NULL, "go on", -ENOMEM);

        /* Every path's tag derives from this one, so no tag betrays a name. */
        if (m->journal)
                root->tag = journal_tag_of_nonce(m->journal, (const uint8_t[NONCE_SIZE]){ 0 });
        int err = attach(m, root, open_entry(m, m->volume->root, "."));
        m->root = err ? NULL : root;
        folder_release(root);
        return err;
}

void folder_close_root(struct migrator *m)
{
        if (m->root)
                folder_unpin(m, m->root);
        m->root = NULL;
}
