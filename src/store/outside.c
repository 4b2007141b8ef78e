#include "store/outside.h"

#include "store/inode.h"
#include "store/path.h"
#include "store/rescue.h"
#include "util/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A question to a remote store is a round trip, and its answer comes from a cache of about this
 * age. */
#define REMOTE_SECONDS 1.0

/* No tool finds a new file and changes it in place in less time than this. */
#define UNNOTICED_SECONDS 0.01

/* A program such as cp -p may have just set the atime, which this look must not move. */
static int peek_at_header(struct backing_fd *backing, uint8_t nonce[NONCE_SIZE])
{
        pthread_mutex_lock(&backing->lock);
        bool pauses_atime = backing->inode->store->updates_atime && !backing->keeps_atime &&
                            fcntl(backing->fd, F_SETFL, O_NOATIME) == 0;
        int header = header_read(backing->fd, backing->file.keys, nonce);
        if (pauses_atime)
                fcntl(backing->fd, F_SETFL, 0);
        pthread_mutex_unlock(&backing->lock);
        return header;
}

static int fetch_header(const struct backing_fd *backing, uint8_t nonce[NONCE_SIZE])
{
        int fd = sys_reopen(backing->fd, O_RDONLY | O_NOATIME);
        int header = fd < 0 ? fd : header_read(fd, backing->file.keys, nonce);
        if (fd >= 0)
                close(fd);
        return header;
}

/* A server that knows files by their paths shows the stat of a file's successor on our descriptor,
 * but gives the successor's nonce only to a new one. */
static bool has_other_nonce(struct backing_fd *backing)
{
        uint8_t nonce[NONCE_SIZE];
        bool is_remote = backing->inode->store->fs.remote;
        struct file_state state = file_state_latest(&backing->file);
        if (!state.loaded || state.header != HEADER_VALID)
                return false;
        int header = is_remote ? fetch_header(backing, nonce) : peek_at_header(backing, nonce);
        return header == HEADER_VALID ? memcmp(nonce, state.nonce, NONCE_SIZE) != 0
                                      : is_remote && header >= 0;
}

/* Needs the change lock. */
static void mark_changed(struct backing_fd *backing)
{
        struct inode *inode = backing->inode;
        table_lock(inode->store);
        inode->changed_outside = true;
        inode->has_conflict |= inode->was_written;
        table_disown(inode);
        table_unlock(inode->store);
        if (S_ISREG(inode->type))
                file_reload(&backing->file);
}

/* Needs the change lock. While a change of ours is under way, nothing can be told. */
static bool is_changed(struct backing_fd *backing)
{
        struct inode *inode = backing->inode;
        const struct store *store = inode->store;
        struct stat st;
        bool has_stat = backing->changing == 0 && sys_stat(backing->fd, "", &st) == 0;
        table_lock(store);
        bool changed = inode->changed_outside || (has_stat && !table_is_as_seen(inode, &st));
        bool doubts =
                has_stat && store->fs.remote && inode->writers > 0 && !LIST_EMPTY(&inode->links);
        table_unlock(store);
        if (store->fs.remote)
                backing->compared_at = clock_seconds();
        changed = changed || (doubts && has_other_nonce(backing));
        if (changed)
                mark_changed(backing);
        return changed;
}

/* Needs the change lock. Whether we have only just made the file, and only changed its content. */
static bool is_unnoticed(const struct backing_fd *backing)
{
        return backing->made_at > 0 && clock_seconds() < backing->made_at + UNNOTICED_SECONDS;
}

/* is_changed, but spares a remote store a question that was asked, or a write made, a moment
 * ago. */
static bool is_known_changed(struct backing_fd *backing)
{
        const struct store *store = backing->inode->store;
        double recent = store->fs.remote ? clock_seconds() - REMOTE_SECONDS : 0;
        if (store->fs.remote ? backing->compared_at < recent && backing->changed_at < recent
                             : !is_unnoticed(backing))
                return is_changed(backing);
        table_lock(store);
        bool changed = backing->inode->changed_outside;
        table_unlock(store);
        return changed;
}

static bool with_change_lock(struct backing_fd *backing, bool (*test)(struct backing_fd *))
{
        pthread_mutex_lock(&backing->change_lock);
        bool result = test(backing);
        pthread_mutex_unlock(&backing->change_lock);
        return result;
}

bool outside_is_unchanged(struct inode *inode, const struct stat *st)
{
        if (!store_minds_outsiders(inode->store) || S_ISDIR(inode->type))
                return true;
        table_lock(inode->store);
        bool agrees = st && !inode->changed_outside && table_is_as_seen(inode, st);
        table_unlock(inode->store);
        return agrees || WITH_BACKING(inode, with_change_lock(backing, st ? is_changed
                                                                          : is_known_changed)) == 0;
}

enum name_state {
        NAME_HOLDS,
        NAME_LOST,
        NAME_MOVED, /* by a thread of ours, meanwhile */
};

static int confirm_entry(struct backing_fd *dir, const char *entry, struct inode *inode, bool drops,
                         struct found *found)
{
        const struct store *store = inode->store;
        pthread_rwlock_rdlock(names_lock(dir->inode));
        int result = WITH_OVERRIDE(dir, find_backing(dir->fd, entry, found));
        table_lock(store);
        struct link *link = link_find(dir->inode, entry);
        if (!link || link->inode != inode)
                result = NAME_MOVED;
        else if (result == -ENOENT || (!result && !table_confirm(inode, found)))
                result = NAME_LOST;
        if (result == NAME_LOST && drops)
                table_drop_link(link);
        table_unlock(store);
        pthread_rwlock_unlock(names_lock(dir->inode));
        return result;
}

/* Confirms an inode's first name, and gives a reference to that name's directory, or NULL if it has
 * none. Returns an enum name_state. A name that cannot be looked at counts as holding, with a mode
 * of 0. */
static int confirm_name(struct inode *inode, bool drops, struct inode **parent, struct found *found)
{
        for (;;) {
                char entry[NAME_MAX + 1];
                found->st.st_mode = 0;
                table_lock(inode->store);
                const struct link *link = LIST_FIRST(&inode->links);
                int result = inode->lost_outside && !drops ? NAME_LOST : NAME_HOLDS;
                if ((*parent = link ? link->parent : NULL)) {
                        link->parent->references++;
                        stpcpy(entry, link->entry);
                }
                table_unlock(inode->store);
                if (!*parent)
                        return result;

                result = WITH_BACKING(*parent, confirm_entry(backing, entry, inode, drops, found));
                if (result != NAME_MOVED)
                        return result == NAME_LOST || result == -ESTALE ? NAME_LOST : NAME_HOLDS;
                inode_unref(*parent);
        }
}

/* A stat follows a symlink that has taken the place of a directory, which no mount does. Refusing
 * those costs two more calls, which a file that was made a moment ago is spared. */
static int find_nested(int root, const char *path, bool is_new, struct found *found)
{
        if (is_new || !strchr(path, '/'))
                return find_backing(root, path, found);
        int fd = sys_open_nested(root, path, O_PATH);
        int err = fd < 0 ? fd : find_backing(fd, "", found);
        if (fd >= 0)
                close(fd);
        return err;
}

static bool whole_path_holds(struct inode *inode, bool is_new, struct stat *st)
{
        struct found found;
        char *path = inode_path(inode, NULL, PATH_BACKING, "", NULL);
        bool holds = path && path[0] && find_nested(inode->store->fd, path, is_new, &found) == 0;
        free(path);
        if (!holds)
                return false;
        table_lock(inode->store);
        holds = table_is_identical(inode, &found);
        table_unlock(inode->store);
        *st = found.st;
        return holds;
}

/* Confirms the path at once or, failing that, each name from the inode up. A remote store is asked
 * for the first name alone. */
static bool path_holds(struct inode *inode, bool drops, bool is_new, struct stat *st)
{
        if (!inode->store->fs.remote && whole_path_holds(inode, is_new, st))
                return true;

        struct found found;
        struct inode *dir, *above;
        int state = confirm_name(inode, drops, &dir, &found);
        *st = found.st;
        while (state == NAME_HOLDS && dir && dir != inode->store->root &&
               !inode->store->fs.remote) {
                state = confirm_name(dir, drops, &above, &found);
                inode_unref(dir);
                dir = above;
        }
        inode_unref(dir);
        return state == NAME_HOLDS;
}

/* Needs the table's lock. A removal of ours reaches the disk before it is counted. */
static bool has_fewer_links(const struct inode *inode, const struct stat *st)
{
        return st->st_nlink > 0 && st->st_nlink < inode->link_count && !inode->removals;
}

/* The kernel may have come by another of the file's names, and then has to look that up again. A
 * link of ours may be newer than st, so only a stat under the table's lock is proof. */
static int confirm_file(struct backing_fd *backing, const struct stat *st)
{
        struct inode *inode = backing->inode;
        struct stat now;
        table_lock(inode->store);
        bool has_lost_name = has_fewer_links(inode, st) && sys_stat(backing->fd, "", &now) == 0 &&
                             has_fewer_links(inode, &now);
        if (has_lost_name)
                inode->link_count = (uint32_t)now.st_nlink;
        has_lost_name |= inode->lost_outside;
        table_unlock(inode->store);
        return !has_lost_name && outside_is_unchanged(inode, st) ? 0 : -ESTALE;
}

static int confirm_open(struct backing_fd *backing, struct stat *st)
{
        struct inode *inode = backing->inode;
        if (!store_minds_outsiders(inode->store))
                return sys_stat(backing->fd, "", st);
        if (!path_holds(inode, true, false, st))
                return -ESTALE;
        int err = st->st_mode ? 0 : sys_stat(backing->fd, "", st);
        return err ? err : confirm_file(backing, st);
}

int outside_get_confirmed(struct inode *inode, enum access access, struct backing_fd **backing,
                          struct stat *st)
{
        bool by_path = store_minds_outsiders(inode->store) &&
                       backing_get_by_path(inode, access, backing, st);
        int err = by_path ? 0 : backing_get(inode, access, backing);
        if (!err && (err = by_path ? confirm_file(*backing, st) : confirm_open(*backing, st)))
                backing_put(*backing);
        return err;
}

void outside_mark_open(struct backing_fd *backing, bool is_new)
{
        pthread_mutex_lock(&backing->change_lock);
        backing->compared_at = backing->confirmed_at = clock_seconds();
        table_lock(backing->inode->store);
        backing->made_at =
                is_new && table_follows_clock(backing->inode) ? backing->confirmed_at : 0;
        table_unlock(backing->inode->store);
        pthread_mutex_unlock(&backing->change_lock);
}

int outside_begin_change(struct backing_fd *backing, bool is_content)
{
        struct inode *inode = backing->inode;
        if (!store_minds_outsiders(inode->store) || !S_ISREG(inode->type))
                return 0;

        pthread_mutex_lock(&backing->change_lock);
        int err = is_known_changed(backing) ? -ESTALE : 0;
        if (err && is_content && inode_has_writers(inode))
                err = rescue(backing, true);
        backing->changing += !err;
        backing->is_unconfirmed |= !err && is_content;
        if (!err && is_content) {
                table_lock(inode->store);
                inode->was_written = inode->opens > 0;
                table_unlock(inode->store);
        }
        pthread_mutex_unlock(&backing->change_lock);
        return err;
}

bool outside_end_change_stat(struct backing_fd *backing, bool is_content, struct stat *st)
{
        struct inode *inode = backing->inode;
        const struct store *store = inode->store;
        if (!store_minds_outsiders(store))
                return false;

        pthread_mutex_lock(&backing->change_lock);
        backing->changing -= S_ISREG(inode->type);

        /* The mtime may be any now, and not every later change moves it to the present. */
        if (!is_content)
                backing->made_at = 0;
        bool stamps = backing->changing == 0 && !store->fs.remote;
        bool by_clock = stamps && is_unnoticed(backing);
        bool has_stat = stamps && !by_clock && mode_override_stat(backing->fd, "", st, NULL) == 0;
        if (store->fs.remote)
                backing->changed_at = clock_seconds();
        table_lock(store);
        if (is_content) {
                struct file_state state = file_state_latest(&backing->file);
                inode->seen.size = state.loaded ? state.backing_size : -1;
                inode->mtime_moved = true;
                backing->has_deferred_mtime = false;
        }
        if (has_stat || by_clock)
                table_stamp(inode, has_stat ? st : NULL);
        if (has_stat)
                inode->change_at_open = time_digest(st->st_ctim);
        table_unlock(store);
        pthread_mutex_unlock(&backing->change_lock);
        return has_stat;
}

void outside_end_change(struct backing_fd *backing, bool is_content)
{
        struct stat st;
        outside_end_change_stat(backing, is_content, &st);
}

/* Needs the change lock. */
static int settle(struct backing_fd *backing)
{
        struct inode *inode = backing->inode;
        struct stat st;
        if (inode->store->fs.remote && clock_seconds() < backing->confirmed_at + REMOTE_SECONDS)
                return 0;
        backing->confirmed_at = clock_seconds();
        backing->is_unconfirmed = false;

        /* A file that was written anew may have kept its size and mtime. Our sectors are noise in
         * it. */
        bool is_new = backing->confirmed_at < backing->compared_at + UNNOTICED_SECONDS;
        if (!inode->store->fs.remote && !is_new && !backing->changing && has_other_nonce(backing))
                mark_changed(backing);

        bool holds = path_holds(inode, false, is_new, &st);
        table_lock(inode->store);
        bool agrees =
                holds && st.st_mode && !inode->store->fs.remote && table_is_as_seen(inode, &st);
        table_unlock(inode->store);
        if (agrees || (holds && !is_changed(backing)) || rescue_is_in_view(backing))
                return 0;
        table_lock(inode->store);
        bool is_in_place = inode->changed_outside;
        table_unlock(inode->store);
        return is_in_place ? 0 : rescue(backing, false);
}

int outside_settle(struct backing_fd *backing, bool only_if_unconfirmed)
{
        struct inode *inode = backing->inode;
        if (!store_minds_outsiders(inode->store))
                return 0;

        pthread_mutex_lock(&backing->change_lock);
        backing->made_at = 0;
        table_lock(inode->store);
        bool is_due = inode->was_written && (backing->is_unconfirmed || !only_if_unconfirmed);
        table_unlock(inode->store);
        int err = is_due ? settle(backing) : 0;
        table_lock(inode->store);
        if (!err && inode->has_conflict)
                err = -ESTALE;
        table_unlock(inode->store);
        pthread_mutex_unlock(&backing->change_lock);
        return err;
}
