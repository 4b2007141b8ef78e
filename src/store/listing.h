/* A directory's backing entries, each with the classifier's verdict. */
#ifndef STORE_LISTING_H
#define STORE_LISTING_H

#include "format/name.h"

#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

enum entry_class {
        ENTRY_LISTED,

        /* These are, or may be, content of the volume. alias.h shows some. */
        ENTRY_CONFLICT,    /* a stored name with something around it, as by a sync tool */
        ENTRY_MISPLACED,   /* its name carries another directory's id */
        ENTRY_LEFT_BEHIND, /* under previous keys, and hidden by a newer entry of its name */
        ENTRY_NAMELESS,    /* its name does not decipher, but nothing says that it is not ours */
        ENTRY_UNREADABLE,  /* the disk, or a mode, keeps us from telling */
        ENTRY_FOREIGN,     /* of our shape, but neither name nor content deciphers */

        ENTRY_SPARE,          /* a conflict copy of a side file, or what a killed repair has left */
        ENTRY_NAME_COLLISION, /* has a side file's name, but may hold somebody's data */
        ENTRY_STRAY,          /* someone else's */
        ENTRY_ARCHIVE, /* a stray that may hold our data: unreadable, or a filled directory */

        /* These exist only while a migration is unfinished. */
        ENTRY_SHADOW, /* an entry's new form, hidden by the old; its name may be unknown */
        ENTRY_ORPHAN, /* a side file that has outlived its old entry */

        ENTRY_OWN, /* one of the format's own files; no listing keeps these */
};

struct raw_dirent {
        const char *entry;         /* the backing name */
        const char *name;          /* plaintext, or NULL if it is not known */
        const struct keyset *keys; /* that decipher the name, or else the content; may be NULL */
        ino_t ino;
        uint32_t offset;      /* for readdir.c */
        uint8_t class;        /* an enum entry_class */
        uint8_t type;         /* DT_*, perhaps DT_UNKNOWN */
        uint8_t front;        /* how many bytes a sync tool has put before the stored name */
        bool lacks_longname;  /* is nameless for that reason, which a sync tool can bring about */
        bool is_plaintext;    /* a stray that someone may have meant to put in the mount */
        bool shares_longname; /* an entry that is not listed may need its side file */
};

static inline bool is_hidden_content(const struct raw_dirent *item)
{
        return item->class >= ENTRY_CONFLICT && item->class <= ENTRY_FOREIGN;
}

static inline bool needs_alias(const struct raw_dirent *item)
{
        return item->class == ENTRY_CONFLICT || item->class == ENTRY_MISPLACED ||
               (item->class == ENTRY_NAMELESS && item->lacks_longname);
}

enum id_file {
        ID_FILE_SOUND,
        ID_FILE_MISSING,
        ID_FILE_DAMAGED,
        ID_FILE_UNREADABLE,
        ID_FILE_LEFT_BEHIND,
        ID_FILE_OUTVOTED, /* all names agree on another id, as after rsync has skipped the file */
};

/* One allocation, strings included. */
struct listing {
        enum id_file id_file;
        bool has_id; /* from the id file, or else the one that most names carry */
        struct dir_id id;
        bool merged;     /* there is a conflict copy of the id file */
        bool incomplete; /* the store has left out a known file, and so perhaps others */
        size_t count;
        struct raw_dirent items[];
};

/* Compares two items by their plaintext names. Those without one come first. */
static inline int raw_dirent_by_name(const void *a, const void *b)
{
        const char *x = ((const struct raw_dirent *)a)->name,
                   *y = ((const struct raw_dirent *)b)->name;
        return strcmp(x ? x : "", y ? y : "");
}

static inline int raw_dirent_by_entry(const void *a, const void *b)
{
        return strcmp(((const struct raw_dirent *)a)->entry, ((const struct raw_dirent *)b)->entry);
}

static inline void listing_sort(struct listing *listing)
{
        qsort(listing->items, listing->count, sizeof(*listing->items), raw_dirent_by_name);
}

#define FOR_EACH_ITEM(item, listing)                                                               \
        for (struct raw_dirent *item = (listing)->items;                                           \
             item < (listing)->items + (listing)->count; item++)

#endif
