#include "store/classify.h"

#include "format/litter.h"
#include "format/metadata.h"
#include "store/dirid.h"
#include "store/file_lock.h"
#include "store/longname.h"
#include "util/mode_override.h"
#include "util/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* How many directories without a name are looked through for one sign that they are ours. */
#define MOST_NAMELESS_LEVELS 16

struct classifier {
        const struct store *store;
        const struct keyring *ring;
        int dir;
        struct listing *listing;
        bool thorough;
};

/* A side file is smaller than any header. */
static bool may_hold_data(const struct stat *st)
{
        return S_ISDIR(st->st_mode) || (S_ISREG(st->st_mode) && st->st_size >= HEADER_SIZE);
}

/* Sync tools put their addition before the suffix or after it. */
static bool is_hash_with(const char *entry, const char *suffix)
{
        return strlen(entry) > NAME_HASH_TEXT && strstr(entry + NAME_HASH_TEXT, suffix);
}

/* Deciphers a stored name into the item. Returns whether any keys do. */
static bool take_name(const struct keyring *ring, const char *text, struct raw_dirent *item)
{
        struct plain_name name;
        const struct keyset *keys = decode_stored(ring, text, &name);
        item->keys = keys ? keys : item->keys;
        return keys && scan_set_name(item, name.text);
}

/* The same for a backing name with a sync tool's marker before the stored name, or after it. */
static bool take_altered_name(const struct classifier *c, struct raw_dirent *item)
{
        struct plain_name name;
        const char *start =
                decode_within(c->dir, c->ring, item->entry, LONG_SUFFIX, &name, &item->keys);

        /* A long entry without its side file may yet get its name from a spare one. */
        const char *likely = start ? start : name_find_stored(item->entry);
        item->front = likely ? (uint8_t)(likely - item->entry) : 0;
        return start && scan_set_name(item, name.text);
}

/* Whether the item is a copy of a side file, or of an id file with a marker before its name. */
static bool is_spare(const struct classifier *c, struct raw_dirent *item)
{
        char text[STORED_NAME_MAX + 1], hash[NAME_MAX + 1];
        if (is_hash_with(item->entry, LONGNAME_SUFFIX) &&
            longname_read_file(c->dir, item->entry, text) == 0) {
                name_hash(text, "", hash);
                item->front = (uint8_t)(strstr(item->entry, hash) - item->entry);
                return true;
        }

        struct dir_id id;
        const struct keyset *keys;
        bool is_id_file = strstr(item->entry, "xoofs") && strstr(item->entry, ".dir") &&
                          dirid_read(c->dir, item->entry, c->ring, &id, &keys) == 0;
        c->listing->merged |= is_id_file;
        return is_id_file;
}

/* A migration overrides no mode that it could not put back after a crash. */
static int open_entry(const struct store *store, int dir, const char *entry, int flags)
{
        int path = sys_open(dir, entry, O_PATH);
        if (path < 0)
                return path;
        struct stat st;
        int fd = sys_stat(path, "", &st);
        if (!fd && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode))
                fd = -ESTALE;
        if (!fd)
                fd = WITH_MODE_OVERRIDE(store->may_override_mode && !store->journal, path,
                                        sys_reopen(path, flags | O_NOATIME));
        close(path);
        return fd;
}

static int classify_header(const struct keyring *ring, int fd, const struct keyset **keys)
{
        uint8_t sealed[SEAL_SIZE], nonce[NONCE_SIZE];
        ssize_t length = sys_read(fd, sealed, sizeof(sealed), 0);
        if (length < SEAL_SIZE)
                return length < 0 ? (int)length : length == 0;
        for (size_t i = 0; !*keys && i < ring->count; i++)
                if (header_decode(ring->keys[i], sealed, nonce) == HEADER_VALID)
                        *keys = ring->keys[i];
        return *keys || is_blank(sealed, sizeof(sealed));
}

static int classify_target(const struct keyring *ring, int dir, const char *entry,
                           const struct keyset **keys)
{
        char stored[PATH_MAX] = "", target[PATH_MAX];
        if (readlinkat(dir, entry, stored, sizeof(stored) - 1) < 0)
                return -errno;
        for (size_t i = 0; !*keys && i < ring->count; i++)
                if (symlink_decode(ring->keys[i], stored, target))
                        *keys = ring->keys[i];
        return *keys != NULL;
}

struct peek {
        const struct store *store;
        int dir;
        const struct keyset **keys;
        unsigned levels_left;
        bool has_foreign_entries;
};

static int classify_below(const struct store *store, int dir, const char *entry, mode_t mode,
                          const struct keyset **keys, unsigned levels_left);

/* If one machine removes a directory while another changes a file deep inside, a sync tool keeps
 * only that file and the directories that lead to it, without any of their side files. */
static bool peek_at_leftover(const struct peek *peek, const char *entry)
{
        char text[STORED_NAME_MAX + 1];
        struct plain_name name;
        struct stat st;
        if (decode_within(peek->dir, &peek->store->ring, entry, LONG_SUFFIX, &name, peek->keys))
                return true;
        return is_hash_with(entry, LONG_SUFFIX) && longname_read(peek->dir, entry, text) < 0 &&
               sys_stat(peek->dir, entry, &st) == 0 &&
               classify_below(peek->store, peek->dir, entry, st.st_mode, peek->keys,
                              peek->levels_left - 1) > 0;
}

static int peek_at_entry(void *context, const struct sys_dirent *entry)
{
        struct peek *peek = context;
        struct plain_name name;
        int err = decode_entry(peek->dir, &peek->store->ring, entry->name, &name, peek->keys);
        if (!err && !*peek->keys && !(peek->levels_left && peek_at_leftover(peek, entry->name)))
                peek->has_foreign_entries |= has_entry_shape(entry->name);
        return err ? err : *peek->keys != NULL;
}

static int classify_directory(struct peek *peek)
{
        /* A whole volume, or a copy of this one, is no part of our tree. */
        struct stat st;
        if (sys_stat(peek->dir, CONFIG_NAME, &st) == 0)
                return 0;

        struct dir_id id;
        int found = dirid_read(peek->dir, DIR_ID_FILE, &peek->store->ring, &id, peek->keys) == 0
                            ? 1
                            : sys_scan(peek->dir, peek_at_entry, peek);
        return found ? found : !peek->has_foreign_entries;
}

static int classify_below(const struct store *store, int dir, const char *entry, mode_t mode,
                          const struct keyset **keys, unsigned levels_left)
{
        *keys = NULL;
        if (S_ISLNK(mode))
                return classify_target(&store->ring, dir, entry, keys);
        if (!S_ISREG(mode) && !S_ISDIR(mode))
                return 1;

        int fd = open_entry(store, dir, entry, O_RDONLY);
        if (fd < 0)
                return fd;
        int ours = S_ISDIR(mode) ? classify_directory(&(struct peek){ store, fd, keys,
                                                                      .levels_left = levels_left })
                                 : classify_header(&store->ring, fd, keys);
        close(fd);
        return ours;
}

int classify_content(const struct store *store, int dir, const char *entry, mode_t mode,
                     const struct keyset **keys)
{
        return classify_below(store, dir, entry, mode, keys,
                              is_hash_with(entry, LONG_SUFFIX) ? MOST_NAMELESS_LEVELS : 0);
}

static int stop_at_any(void *context, const struct sys_dirent *entry)
{
        (void)context, (void)entry;
        return 1;
}

/* Files of ours can end up in lost+found, or in a sync tool's archive of old versions. */
static enum entry_class class_of_stray(const struct classifier *c, const char *entry, mode_t mode)
{
        if (!S_ISDIR(mode))
                return ENTRY_STRAY;
        int fd = open_entry(c->store, c->dir, entry, O_RDONLY);
        bool is_empty = fd >= 0 && sys_scan(fd, stop_at_any, NULL) == 0;
        if (fd >= 0)
                close(fd);
        return is_empty ? ENTRY_STRAY : ENTRY_ARCHIVE;
}

/* For names that start as those of the format's own files do. */
static enum entry_class class_of_reserved(const struct classifier *c, const char *entry,
                                          const struct stat *st)
{
        if (strcmp(entry, DIR_ID_FILE) == 0)
                return may_hold_data(st) ? ENTRY_NAME_COLLISION : ENTRY_OWN;
        if (strcmp(entry, REPAIR_FILE) == 0)
                return S_ISDIR(st->st_mode) ? ENTRY_NAME_COLLISION : ENTRY_SPARE;
        if (c->ring->target &&
            starts_with(entry, RESERVED_PREFIX)) /* a migration has files of its own */
                return ENTRY_OWN;
        if (strstr(entry, ".dir") && S_ISREG(st->st_mode) && st->st_size <= NAME_BLOCK_STEP) {
                c->listing->merged = true;
                return ENTRY_SPARE;
        }
        return starts_with(entry, RESERVED_PREFIX) && !strstr(entry, "conflict") ? ENTRY_OWN
                                                                                 : ENTRY_STRAY;
}

/* For a name that is not what a mount would make. */
static enum entry_class class_of_odd(const struct classifier *c, struct raw_dirent *item,
                                     const struct stat *st)
{
        const char *entry = item->entry;
        if (name_shape(entry) == SHAPE_LONGNAME)
                return may_hold_data(st) ? ENTRY_NAME_COLLISION : ENTRY_OWN;
        if (starts_with(entry, RESERVED_PREFIX) ||
            (starts_with(entry, "xoofs") && !has_entry_shape(entry) && !may_hold_data(st)))
                return class_of_reserved(c, entry, st);
        bool is_temporary = litter_is_temporary(entry);
        if (!is_temporary && is_spare(c, item))
                return ENTRY_SPARE;

        /* Some systems put files of their own beside an entry, under its name and a suffix. */
        const struct keyset *content_keys;
        int ours = classify_content(c->store, c->dir, entry, st->st_mode, &content_keys);
        bool is_altered = !is_temporary && take_altered_name(c, item);
        if (is_altered && (ours || S_ISDIR(st->st_mode)))
                return ENTRY_CONFLICT;
        item->name = NULL;
        item->keys = content_keys;
        if (is_altered || is_temporary)
                return class_of_stray(c, entry, st->st_mode);

        /* A power cut can keep a shadow and lose its side file. */
        if (c->ring->target && name_shape(entry) == SHAPE_LONG &&
            (!content_keys || content_keys == c->ring->target))
                return ENTRY_SHADOW;
        if (content_keys)
                return ENTRY_NAMELESS;
        if (!has_entry_shape(entry) && !is_hash_with(entry, LONG_SUFFIX))
                return ours < 0 && ours != -ENOENT && may_hold_data(st)
                               ? ENTRY_ARCHIVE
                               : class_of_stray(c, entry, st->st_mode);
        if (ours < 0)
                return ENTRY_UNREADABLE;
        return ours ? ENTRY_NAMELESS : ENTRY_FOREIGN;
}

/* Returns 1 if the directory has an entry of this name under the keys. */
static int exists_under(const struct classifier *c, const struct keyset *keys, const char *name)
{
        struct stored_name stored;
        struct stat st;
        int err = name_encode(keys, &c->listing->id, name, &stored);
        if (!err)
                err = sys_stat(c->dir, stored.entry, &st);
        return err == -ENOENT ? 0 : err ? err : 1;
}

/* Of two entries of one name, the one whose keys come first in the ring is listed. */
static int hide_later_forms(const struct classifier *c)
{
        struct raw_dirent *items = c->listing->items, *end = items + c->listing->count;
        for (size_t i = 0; i + 1 < c->ring->count; i++) {
                const struct keyset *keys = c->ring->keys[i];
                bool in_use = false;
                for (const struct raw_dirent *item = items; item < end && !in_use; item++)
                        in_use = item->class == ENTRY_LISTED && item->keys == keys;

                for (struct raw_dirent *item = items; in_use && item < end; item++) {
                        size_t rank = 0;
                        while (item->class == ENTRY_LISTED && c->ring->keys[rank] != item->keys)
                                rank++;
                        int hidden = rank > i ? exists_under(c, keys, item->name) : 0;
                        if (hidden < 0)
                                return hidden;
                        if (hidden)
                                item->class = item->keys == c->ring->target ? ENTRY_SHADOW
                                                                            : ENTRY_LEFT_BEHIND;
                }
        }
        return 0;
}

/* A side file that has outlived its old entry would go on showing the name to the old keys. But if
 * that name has no new form, it may be all that is left of the name of a mangled entry. So may one
 * that has come from another directory, which no migration removes. */
static bool is_orphan(const struct classifier *c, struct raw_dirent *item, bool has_hidden)
{
        char text[STORED_NAME_MAX + 1];
        struct plain_name name;
        if (!c->ring->target || longname_read_file(c->dir, item->entry, text) < 0 ||
            !name_decode(c->ring->present, text, &name) || !c->listing->has_id ||
            memcmp(&name.id, &c->listing->id, sizeof(name.id)) != 0)
                return false;
        return take_name(c->ring, text, item) &&
               (!has_hidden || exists_under(c, c->ring->target, item->name) == 1);
}

static int by_hash(const void *a, const void *b)
{
        const struct raw_dirent *x = a, *y = b;
        return strncmp(x->entry + x->front, y->entry + y->front, NAME_HASH_TEXT);
}

/* Takes the entries whose names hold one hash: a long entry, its side file, and copies. */
static void relate_siblings(const struct classifier *c, struct raw_dirent *first,
                            const struct raw_dirent *end, bool has_hidden)
{
        const struct raw_dirent *spare = NULL;
        bool has_odd = false;
        for (const struct raw_dirent *item = first; item < end; item++) {
                spare = item->class == ENTRY_SPARE ? item : spare;
                has_odd |= item->class != ENTRY_LISTED && item->class != ENTRY_OWN;
        }

        /* A sync tool may have renamed the side file and left none under the right name. */
        char text[STORED_NAME_MAX + 1];
        bool has_name = spare && longname_read_file(c->dir, spare->entry, text) == 0;
        for (struct raw_dirent *item = first; item < end; item++) {
                item->shares_longname = has_odd;
                if (has_name && (item->class == ENTRY_NAMELESS || item->class == ENTRY_FOREIGN) &&
                    take_name(c->ring, text, item)) {
                        item->class = ENTRY_CONFLICT;
                        item->lacks_longname = false;
                }
        }
        if (first + 1 == end && first->class == ENTRY_OWN &&
            name_shape(first->entry) == SHAPE_LONGNAME && is_orphan(c, first, has_hidden))
                first->class = ENTRY_ORPHAN;
}

static bool has_own_name(const char *entry)
{
        return strcmp(entry, DIR_ID_FILE) == 0 || strcmp(entry, CONFIG_NAME) == 0 ||
               strcmp(entry, CONFIG_BACKUP_NAME) == 0 || name_shape(entry) == SHAPE_LONGNAME;
}

static bool is_plaintext(const struct raw_dirent *item, const struct stat *st)
{
        bool has_content = item->class == ENTRY_ARCHIVE ||
                           (item->class == ENTRY_STRAY && S_ISREG(st->st_mode) && st->st_size > 0);
        return has_content && !item->keys && !litter_is_known(item->entry) &&
               !litter_mentions_ours(item->entry);
}

/* For an odd entry whose lookup has failed. If it may be content, it must not pass for absent. */
static enum entry_class class_of_unseen(const char *entry, int err)
{
        return err != -ENOENT && name_find_stored(entry) && !litter_is_temporary(entry)
                       ? ENTRY_UNREADABLE
                       : ENTRY_OWN;
}

static int classify_the_rest(const struct classifier *c)
{
        struct raw_dirent *items = c->listing->items, *end = items + c->listing->count;
        bool has_hidden = false, has_hashes = false;
        for (struct raw_dirent *item = items; item < end; item++) {
                struct stat st;
                if (item->class == ENTRY_STRAY && !c->thorough && has_own_name(item->entry)) {
                        item->class = ENTRY_OWN;
                } else if (item->class == ENTRY_STRAY) {
                        int err = sys_stat(c->dir, item->entry, &st);
                        if (err && err != -ENOENT && c->thorough)
                                return err;
                        item->class = err ? class_of_unseen(item->entry, err)
                                          : class_of_odd(c, item, &st);
                        item->is_plaintext = is_plaintext(item, &st);
                        item->lacks_longname = item->class == ENTRY_NAMELESS &&
                                               is_hash_with(item->entry, LONG_SUFFIX);
                }
                has_hidden |= is_hidden_content(item);
                has_hashes |= (c->thorough ||
                               (item->class != ENTRY_LISTED && item->class != ENTRY_OWN)) &&
                              is_hash_with(item->entry, ".");
        }
        if (!has_hashes)
                return 0;

        qsort(items, c->listing->count, sizeof(*items), by_hash);
        for (struct raw_dirent *first = items, *next; first < end; first = next) {
                for (next = first + 1; next < end && by_hash(first, next) == 0;)
                        next++;
                relate_siblings(c, first, next, has_hidden);
        }
        return 0;
}

int classify(const struct store *store, int dir, bool thorough, struct listing **listing)
{
        int err = scan_directory(&store->ring, dir, listing);
        if (err)
                return err;

        const struct classifier c = { store, &store->ring, dir, *listing, thorough };
        err = hide_later_forms(&c);
        if (!err)
                err = classify_the_rest(&c);

        size_t kept = 0;
        for (size_t i = 0; i < c.listing->count; i++)
                if (c.listing->items[i].class != ENTRY_OWN)
                        c.listing->items[kept++] = c.listing->items[i];
        c.listing->count = kept;
        if (err) {
                free(*listing);
                *listing = NULL;
        }
        return err;
}
