#include "store/xattr.h"

#include "store/reach.h"
#include "store/saved_times.h"
#include "store/scratch.h"
#include "store/xattr_absence.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

#define WITH_XATTRS(inode, call)                                                                   \
        sys_explain_xattr_result((inode)->store->fd, WITH_BACKING(inode, call))

static bool encode(const struct keyset *keys, const char *name, char stored[XATTR_NAME_MAX + 1])
{
        if (keys)
                return xattr_encode_name(keys, name, stored);
        return strlen(name) <= XATTR_NAME_MAX && stpcpy(stored, name);
}

ssize_t xattr_get_under(struct inode *inode, const struct keyset *keys, const char *name,
                        uint8_t *value)
{
        char stored[XATTR_NAME_MAX + 1];
        if (!encode(keys, name, stored))
                return -ENODATA;
        ssize_t length = WITH_XATTRS(
                inode,
                WITH_OVERRIDE(backing, sys_getxattr(backing->fd, stored, value, XATTR_SIZE_MAX)));
        if (length < 0 || !keys)
                return length;
        return xattr_unseal(keys, name, value, (size_t)length) ? length - SEAL_SIZE : ERR_DAMAGED;
}

/* An ACL sets the mode too, which the end of an override would undo. */
static int set_stored(struct backing_fd *backing, const char *stored, const void *value,
                      size_t size, int flags)
{
        int err;
        if (xattr_is_acl(stored)) {
                if (S_ISDIR(backing->inode->type))
                        saved_times_withdraw(backing->inode);
                mode_override_lock();
                err = sys_setxattr(backing->fd, stored, value, size, flags);
                mode_override_unlock();
        } else {
                err = WITH_OVERRIDE(backing, sys_setxattr(backing->fd, stored, value, size, flags));
        }
        backing->inode->store->table->xattr_changes++;
        return err;
}

int xattr_set_under(struct inode *inode, const struct keyset *keys, const char *name,
                    const void *value, size_t size, int flags)
{
        char stored[XATTR_NAME_MAX + 1];
        if (!encode(keys, name, stored))
                return -ERANGE;
        if (!keys)
                return (int)WITH_XATTRS(inode, set_stored(backing, stored, value, size, flags));

        uint8_t random[SEAL_RANDOM], *sealed = scratch(SCRATCH_SECTORS);
        if (!sealed || size > XATTR_SIZE_MAX - SEAL_SIZE)
                return sealed ? -E2BIG : -ENOMEM;
        if (size)
                memcpy(sealed, value, size);
        randombytes_buf(random, sizeof(random));
        xattr_seal(keys, name, sealed, size + SEAL_SIZE, random);
        return (int)WITH_XATTRS(inode,
                                set_stored(backing, stored, sealed, size + SEAL_SIZE, flags));
}

int xattr_remove_under(struct inode *inode, const struct keyset *keys, const char *name)
{
        char stored[XATTR_NAME_MAX + 1];
        if (!encode(keys, name, stored))
                return -ENODATA;
        return (int)WITH_XATTRS(inode,
                                WITH_OVERRIDE(backing, sys_removexattr(backing->fd, stored)));
}

static ssize_t list_stored(struct inode *inode, char *names, size_t size)
{
        return WITH_XATTRS(inode, sys_listxattr(backing->fd, names, size));
}

static bool is_stored_as_it_is(const struct inode *inode, const char *name)
{
        return xattr_is_acl(name) || store_is_plain(inode->store);
}

static ssize_t hand_over(void *out, size_t size, const void *in, ssize_t length)
{
        if (length < 0 || !size)
                return length;
        if (size < (size_t)length)
                return -ERANGE;
        memcpy(out, in, (size_t)length);
        return length;
}

ssize_t xattr_get(struct inode *inode, const char *name, void *value, size_t size)
{
        if (xattrs_are_absent(inode, xattr_is_acl(name)))
                return -ENODATA;
        if (is_stored_as_it_is(inode, name))
                return WITH_XATTRS(inode, sys_getxattr(backing->fd, name, value, size));

        /* Looking first spares the entry an override, which changes its ctime. */
        const struct keyring *ring = &inode->store->ring;
        uint8_t *plain = scratch(SCRATCH_SECTORS);
        ssize_t length = plain ? -ENODATA : -ENOMEM;
        bool has_any = list_stored(inode, NULL, 0) != 0;
        for (size_t i = 0; has_any && length == -ENODATA && i < ring->count; i++)
                length = xattr_get_under(inode, ring->keys[i], name, plain);
        return hand_over(value, size, plain, length);
}

/* Removes the attribute under all keys but those to be kept. */
static int remove_forms(struct inode *inode, const struct keyset *kept, const char *name)
{
        const struct keyring *ring = &inode->store->ring;
        int result = -ENODATA;

        /* Remove it under the oldest keys first, so that a crash never uncovers an old value. */
        for (size_t i = ring->count; i-- > 0;) {
                int err = ring->keys[i] == kept ? -ENODATA
                                                : xattr_remove_under(inode, ring->keys[i], name);
                if (err && err != -ENODATA)
                        return err;
                result = err ? result : 0;
        }
        return result;
}

int xattr_set(struct inode *inode, const char *name, const void *value, size_t size, int flags)
{
        const struct keyring *ring = &inode->store->ring;
        if (is_stored_as_it_is(inode, name))
                return xattr_set_under(inode, NULL, name, value, size, flags);

        bool may_be_older = ring->count > 1 && xattr_get(inode, name, NULL, 0) != -ENODATA;
        if (may_be_older && flags & XATTR_CREATE)
                return -EEXIST;

        /* A file's attributes are converted with its content. */
        const struct keyset *keys = S_ISREG(inode->type) && inode->keys == ring->present
                                            ? ring->present
                                            : keyring_newest(ring);
        int err = xattr_set_under(inode, keys, name, value, size, may_be_older ? 0 : flags);
        int stuck = !err && may_be_older ? remove_forms(inode, keys, name) : 0;
        return stuck && stuck != -ENODATA && keys != ring->present ? stuck : err;
}

int xattr_remove(struct inode *inode, const char *name)
{
        if (is_stored_as_it_is(inode, name))
                return xattr_remove_under(inode, NULL, name);
        return xattrs_are_absent(inode, false) || list_stored(inode, NULL, 0) == 0
                       ? -ENODATA
                       : remove_forms(inode, NULL, name);
}

bool xattr_has_default_acl(struct inode *dir)
{
        return xattr_get(dir, XATTR_ACL_DEFAULT, NULL, 0) > 0;
}

int xattr_remove_acls(struct inode *inode)
{
        int err = S_ISDIR(inode->type) ? xattr_remove(inode, XATTR_ACL_DEFAULT) : 0;
        if (!err || err == -ENODATA)
                err = xattr_remove(inode, XATTR_ACL_ACCESS);
        return err == -ENODATA || is_unsupported(err) ? 0 : err;
}

static bool has_name(const char *names, ssize_t length, const char *name)
{
        for (const char *at = names; at < names + length; at += strlen(at) + 1)
                if (strcmp(at, name) == 0)
                        return true;
        return false;
}

/* Describes one of the backing names in a list, all but for its value. */
static struct xattr describe(const struct inode *inode, const char *list, ssize_t length,
                             const char *stored, char name[NAME_MAX + 1])
{
        const struct keyring *ring = &inode->store->ring;
        if (is_stored_as_it_is(inode, stored))
                return (struct xattr){ .stored = stored, .name = stored };

        struct xattr xattr = { .stored = stored, .is_enciphered = xattr_is_enciphered(stored) };
        size_t rank = 0;
        while (rank < ring->count && !xattr_decode_name(ring->keys[rank], stored, name))
                rank++;
        if (rank == ring->count)
                return xattr;

        xattr.keys = ring->keys[rank];
        xattr.name = name;
        char other[XATTR_NAME_MAX + 1];
        while (rank-- > 0)
                xattr.is_hidden |= xattr_encode_name(ring->keys[rank], name, other) &&
                                   has_name(list, length, other);
        return xattr;
}

ssize_t xattr_list(struct inode *inode, char *names, size_t size)
{
        char *list = (char *)scratch(SCRATCH_SECTORS);
        ssize_t length = list ? list_stored(inode, list, XATTR_LIST_MAX) : -ENOMEM;
        if (length < 0)
                return length;

        /* No name is longer than its stored form, so the plain list fits after the stored one. */
        char *plain = list + XATTR_LIST_MAX, *end = plain, name[NAME_MAX + 1];
        for (const char *at = list; at < list + length; at += strlen(at) + 1) {
                struct xattr xattr = describe(inode, list, length, at, name);
                if (xattr.name && !xattr.is_hidden)
                        end = stpcpy(end, xattr.name) + 1;
        }
        return hand_over(names, size, plain, end - plain);
}

int xattr_visit(struct inode *inode, xattr_visitor *visit, void *context)
{
        ssize_t length = list_stored(inode, NULL, 0);
        if (length <= 0)
                return is_unsupported(length) ? 0 : (int)length;

        char name[NAME_MAX + 1], *list = malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX);
        if (!list)
                return -ENOMEM;
        uint8_t *value = (uint8_t *)list + XATTR_LIST_MAX;
        length = list_stored(inode, list, XATTR_LIST_MAX);

        int sum = length < 0 ? (int)length : 0;
        for (int acls = 0; acls <= 1; acls++)
                for (const char *at = list; sum >= 0 && at - list < length; at += strlen(at) + 1) {
                        if (xattr_is_acl(at) != acls)
                                continue;
                        struct xattr xattr = describe(inode, list, length, at, name);
                        xattr.value = value;
                        xattr.length = xattr.is_enciphered && !xattr.keys
                                               ? ERR_DAMAGED
                                               : xattr_get_under(inode, xattr.keys,
                                                                 xattr.keys ? name : at, value);
                        int result = xattr.length == -ENODATA ? 0 : visit(context, &xattr);
                        sum = result < 0 ? result : sum + result;
                        if (xattr.length > 0)
                                sodium_memzero(value, (size_t)xattr.length);
                }
        free(list);
        return sum;
}
