/* Everything in a backing directory, also what a listing hides, and what each entry is. */
#ifndef STORE_SURVEY_H
#define STORE_SURVEY_H

#include "store/inspect.h"
#include "store/name.h"

/* Where a repair builds an entry's replacement. */
#define REPLACEMENT_FILE RESERVED_PREFIX "repair"

enum standing {
        STANDING_LISTED,
        STANDING_CONFLICT,    /* a stored name with something added, as by a sync tool */
        STANDING_MISPLACED,   /* its name carries another directory's id */
        STANDING_LEFT_BEHIND, /* its name is under previous keys */
        STANDING_NAMELESS,    /* its name does not decipher, but nothing says that it is not ours */
        STANDING_UNREADABLE,  /* the disk, or a mode, keeps us from telling */
        STANDING_FOREIGN,     /* of our shape, but neither name nor content deciphers */
        STANDING_SPARE,       /* a conflict copy of a side file, or an unfinished replacement */
        STANDING_SQUATTER,    /* has a side file's name, but may hold somebody's data */
        STANDING_STRAY,       /* someone else's */
};

/* One allocation, strings included. */
struct item {
        struct item *next;
        enum standing standing;
        const struct keyset *keys; /* that decipher the name, or else the content; may be NULL */
        struct dir_id id;          /* that the name carries */
        const char *name;          /* plaintext, or NULL if it is not known */
        char entry[];              /* what the backing entry is called */
};

/* Makes a listed item. name may be NULL. Returns NULL without memory. */
struct item *item_new(const char *entry, const char *name, const struct keyset *keys);

/* Whether it is, or may be, content of the volume that no listing shows. */
static inline bool item_is_hidden(const struct item *item)
{
        return item->standing >= STANDING_CONFLICT && item->standing <= STANDING_FOREIGN;
}

enum id_file {
        ID_FILE_SOUND,
        ID_FILE_MISSING,
        ID_FILE_DAMAGED,
        ID_FILE_LEFT_BEHIND,
};

struct survey {
        struct item *items; /* all but the format's own files */
        enum id_file id_file;
        bool has_id; /* from the id file, or else the one that most names carry */
        struct dir_id id;
        bool merged; /* there is a conflict copy of the id file */
};

/* Writes nothing. It moves the descriptor's offset. On failure the survey is empty. */
int survey_take(struct survey *survey, const struct keyring *ring, int dir);
void survey_free(struct survey *survey);

/* Whether a backing name could be that of an entry, under any keys. */
bool has_entry_shape(const char *entry);

#endif
