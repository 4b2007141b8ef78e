/* A volume's folder, configuration and keys. Functions that return an int give 0, or the kind of
 * the error that they left in volume->error. A change that fails leaves the structure as it was. */
#ifndef VOLUME_VOLUME_H
#define VOLUME_VOLUME_H

#include "format/settings.h"
#include "volume/config_file.h"
#include "volume/lock.h"

#include <sys/stat.h>

/* In guarded memory. */
struct master_keys {
        uint8_t present[MASTER_KEY_SIZE];
        uint8_t target[MASTER_KEY_SIZE]; /* the same, but in a migration to a new key */
        uint8_t previous[MAX_PREVIOUS_KEYS][MASTER_KEY_SIZE];
};

struct volume {
        int root; /* the folder, open for reading; only for the store and below */
        struct locks locks;
        struct config_place place; /* in the volume, unless it is changed before loading */
        bool is_beside_mount;      /* a writable mount is there too, in a repair or a hand-over */
        struct config config;
        enum copy_state copies;
        struct error error;

        /* Set once the volume is unlocked. */
        struct master_keys *masters;
        struct keyset *keys;
        struct keyset *target;                      /* NULL unless config.migrating */
        struct keyset *previous[MAX_PREVIOUS_KEYS]; /* config.previous_count of them */
        struct kept_keys *kept; /* owns the keysets, which stay until the volume is closed */
        struct slot opened_by;  /* its label is empty after a recovery key */
};

/* Opens and locks the folder. volume_close() must follow, also after a failure. */
int volume_open(struct volume *volume, const char *path, enum volume_use use);
void volume_close(struct volume *volume);

/* Where the folder keeps a configuration of this kind, which is not CONFIG_ELSEWHERE. */
struct config_place volume_config_place(const struct volume *volume, enum config_place_kind kind);

/* The attributes of the configuration's file or, failing that, of its copy. Zeros without
 * either. */
struct stat volume_stat_config(const struct volume *volume);

/* Whether a folder that is not open has a volume's configuration. */
bool volume_is_at(const char *path);

/* Reads the configuration, which nothing has authenticated yet. */
int volume_load(struct volume *volume);

/* These authenticate the configuration and derive the keys. During a migration to a new key, the
 * secrets and master keys of both sides are accepted. */
int volume_unlock(struct volume *volume, const struct secret *secret);
int volume_unlock_with_master(struct volume *volume, const uint8_t master[MASTER_KEY_SIZE]);

/* Writes a first configuration with one slot, and leaves the volume unlocked. Copies that are in
 * the way are renamed, and counted in *set_aside. The outline gives the settings and, in a
 * recovery, any migration and the settings of any previous keys under the same master key. */
int volume_create(struct volume *volume, const struct config *outline,
                  const uint8_t master[MASTER_KEY_SIZE], const struct slot_request *request,
                  int *set_aside);

/* The rest need an unlocked volume. */

/* Gives the text of the configuration as it is now, to be freed, and the attributes of its file.
 * Returns its length, or an error if it is no longer for the volume's keys. For any thread. */
ssize_t volume_read_config(const struct volume *volume, char **text, struct stat *st);

/* Whether the configuration on the disk has come to hold other settings or keys, or a migration.
 * One that is missing or damaged may be on its way through a sync tool, and has not. For any
 * thread. */
bool volume_is_outdated(const struct volume *volume);

/* The same, and says whether the main copy could be read, without which a no is not final. */
bool volume_look_for_news(const struct volume *volume, bool *has_read);

/* Whether the configuration on the disk has an online migration from our keys. If we know of a
 * migration already, it must be that one. */
bool volume_has_online_migration(const struct volume *volume);

/* Reads and authenticates the configuration again, and derives its keys. */
int volume_reload(struct volume *volume);

/* Makes the configuration's two copies equal. Writes nothing if they are. */
int volume_repair_copies(struct volume *volume);

/* Changes of keys take turns, and each applies to the configuration as it is by then. */
int volume_add_slot(struct volume *volume, const struct slot_request *request);
int volume_replace_opened_slot(struct volume *volume, const struct slot_request *request);
int volume_remove_slot(struct volume *volume, const char *label);
int volume_adopt_slot(struct volume *volume, const struct slot *slot);

/* Whether a change of slots would be refused, to tell before asking for secrets. These need no
 * keys. */
int config_check_not_migrating(const struct config *config, struct error *error);
int config_check_can_add(const struct config *config, const char *label, struct error *error);
int config_check_can_remove(const struct config *config, const char *label, struct error *error);

/* Durably records a migration and sets volume->target. Needs USE_ALONE. With new_key, draws a new
 * master key, whose only slot is the one requested. */
int volume_begin_migration(struct volume *volume, const struct settings *target,
                           const struct slot_request *new_key, struct migration_mode mode);

/* Durably makes the migration an online one with this rate, or a cancelled one. Neither is ever
 * taken back, and neither needs free space. */
int volume_set_online(struct volume *volume, unsigned rate_kib);
int volume_ask_cancel(struct volume *volume);

/* Durably turns a cancelled migration into one that leads back to its source. Nothing may be half
 * converted, since this swaps which of an entry's two forms hides the other. If that is not
 * certain, pins records it by pinning the previous keys. */
int volume_reverse_migration(struct volume *volume, bool pins);

enum old_keys {
        OLD_KEYS_UNNEEDED,
        OLD_KEYS_NEEDED, /* by entries that the migration has named */
        OLD_KEYS_PINNED, /* for entries that may be out of sight; only the user can give them up */
};

/* Durably makes the target the volume's settings. Unless they are unneeded, the source's keys join
 * volume->previous. ERR_STOPPED if a cancel has been asked for meanwhile. */
int volume_finish_migration(struct volume *volume, enum old_keys old_keys);
bool config_has_pinned_keys(const struct config *config);

/* Appends to the previous keys. Unless that is saved, no change of the configuration may follow. */
int volume_add_previous(struct volume *volume, const struct settings *settings,
                        const uint8_t master[MASTER_KEY_SIZE], bool saves);

/* Durably forgets the previous keys. volume->keys stays valid. */
int volume_drop_previous(struct volume *volume);

#endif
