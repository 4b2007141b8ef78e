/* Finding entries: by name, and by listing their directory. */
#include "fuse/log.h"
#include "fuse/ops.h"
#include "store/readdir.h"

#include <dirent.h>
#include <sys/param.h>

#define ENTRIES_AT_ONCE 32

static void on_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
        struct inode *inode;
        struct fuse_entry_param reply = { .entry_timeout = cache_time(fs_of(req)) };
        int err = -ENOENT;
        if (inode_lacks_name(inode_of(req, parent), name))
                reply.entry_timeout = 0;
        else
                err = dir_lookup(inode_of(req, parent), name, &inode, &reply.attr);
        if (!err)
                describe_entry(fs_of(req), inode, &reply);
        if (err && err != -ENOENT) /* inode 0 lets the kernel remember that there is no such name */
                reply_status(req, err);
        else
                fuse_reply_entry(req, &reply);
}

static void on_forget_multi(fuse_req_t req, size_t count, struct fuse_forget_data *items)
{
        for (size_t i = 0; i < count; i++)
                if (items[i].ino != FUSE_ROOT_ID)
                        inode_unref_many(inode_of(req, items[i].ino), items[i].nlookup);
        fuse_reply_none(req);
}

static void on_forget(fuse_req_t req, fuse_ino_t id, uint64_t lookups)
{
        on_forget_multi(req, 1, &(struct fuse_forget_data){ id, lookups });
}

static void on_readlink(fuse_req_t req, fuse_ino_t id)
{
        char target[PATH_MAX];
        int err = inode_read_link(inode_of(req, id), target);
        log_damage(fs_of(req), inode_of(req, id), err, "link target", -1);
        if (err)
                reply_status(req, err);
        else
                fuse_reply_readlink(req, target);
}

/* An open directory needs no state, as any reading of it gives the same offsets. The kernel must
 * not cache a listing, which it would keep for ever. */
static void on_opendir(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
        (void)id;
        fuse_reply_open(req, info);
}

struct reply {
        fuse_req_t req;
        struct inode *dir;
        bool plus; /* with attributes, each of which counts as a lookup */
        size_t size, used;
        off_t offset; /* of the last entry that has been dealt with */
};

static size_t put_entry(const struct reply *reply, size_t room, const struct raw_dirent *item,
                        const struct fuse_entry_param *entry)
{
        char *at = (char *)reply_buffer + reply->used;
        return reply->plus ? fuse_add_direntry_plus(reply->req, at, room, item->name, entry,
                                                    item->offset)
                           : fuse_add_direntry(reply->req, at, room, item->name, &entry->attr,
                                               item->offset);
}

/* Returns false if the entry does not fit. One that cannot be looked up is still listed, and its
 * own lookup will say why. */
static bool add_entry(struct reply *reply, const struct raw_dirent *item, bool is_repeat)
{
        struct fuse_entry_param entry = { 0 };
        size_t needed = put_entry(reply, 0, item, &entry);
        if (needed > reply->size - reply->used)
                return false;

        struct inode *inode = NULL;
        int err = item->entry && ((reply->plus && !is_repeat) || !item->ino)
                          ? dir_get_shown(reply->dir, item, &inode, &entry.attr)
                          : 0;
        if (!inode)
                entry.attr = (struct stat){ .st_ino = item->ino ? item->ino : item->offset,
                                            .st_mode = DTTOIF(item->type) };
        else if (reply->plus)
                describe_entry(fs_of(reply->req), inode, &entry);
        else
                inode_unref(inode);

        if (err != -ENOENT)
                reply->used += put_entry(reply, needed, item, &entry);
        reply->offset = item->offset;
        return true;
}

static void add_dots(struct reply *reply)
{
        struct inode *parent = inode_parent(reply->dir, NULL);
        if (reply->offset == 0)
                add_entry(reply,
                          &(struct raw_dirent){ .name = ".",
                                                .ino = inode_number(reply->dir),
                                                .offset = 1,
                                                .type = DT_DIR },
                          false);
        if (reply->offset == 1)
                add_entry(reply,
                          &(struct raw_dirent){ .name = "..",
                                                .ino = inode_number(parent ? parent : reply->dir),
                                                .offset = 2,
                                                .type = DT_DIR },
                          false);
        inode_unref(parent);
}

static void list(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset, bool plus)
{
        struct reply reply = { req, inode_of(req, id), plus, MIN(size, REQUEST_MAX), 0, offset };
        struct dirent_copy copies[ENTRIES_AT_ONCE];
        add_dots(&reply);

        int count, added;
        do {
                count = dir_read(reply.dir, reply.offset, copies, ENTRIES_AT_ONCE);
                for (added = 0; added < count &&
                                add_entry(&reply, &copies[added].item, copies[added].is_repeat);)
                        added++;
        } while (added == ENTRIES_AT_ONCE);
        if (count >= 0 && reply.used == 0)
                dir_read_end(reply.dir);
        log_damage(fs_of(req), reply.dir, count, "listing", -1);

        /* Entries that were counted must be delivered. The next request meets the error again. */
        if (count < 0 && reply.used == 0)
                reply_status(req, count);
        else
                fuse_reply_buf(req, (const char *)reply_buffer, reply.used);
}

static void on_readdir(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                       struct fuse_file_info *info)
{
        (void)info;
        list(req, id, size, offset, false);
}

static void on_readdirplus(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                           struct fuse_file_info *info)
{
        (void)info;
        list(req, id, size, offset, true);
}

static void on_fsyncdir(fuse_req_t req, fuse_ino_t id, int data_only, struct fuse_file_info *info)
{
        (void)data_only, (void)info;
        reply_status(req, dir_sync(inode_of(req, id)));
}

void add_lookup_ops(struct fuse_lowlevel_ops *ops)
{
        ops->lookup = on_lookup;
        ops->forget = on_forget;
        ops->forget_multi = on_forget_multi;
        ops->readlink = on_readlink;
        ops->opendir = on_opendir;
        ops->readdir = on_readdir;
        ops->readdirplus = on_readdirplus;
        ops->fsyncdir = on_fsyncdir;
}
