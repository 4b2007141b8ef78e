/* Opening and unlocking a volume. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/guarded.h"
#include "util/sys.h"
#include "volume/unlock.h"

int volume_open(struct volume *volume, const char *path, enum volume_use use)
{
        memset(volume, 0, sizeof(*volume));
        volume->root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        volume->locks = (struct locks){ volume->root };
        volume->place = config_place_in_volume(volume->root);
        if (volume->root < 0)
                return error_set(&volume->error, ERR_SYSTEM, "%s", strerror(errno));
        int result = lock_volume(volume->locks, use, &volume->error);
        volume->is_beside_mount = result > 0;
        return result < 0 ? result : 0;
}

/* Inodes tell keysets apart by their addresses, and may outlast a migration. */
struct kept_keys {
        struct kept_keys *next;
        struct keyset *keys;
        uint8_t digest[SUBKEY_SIZE];
};

struct keyset *keys_for(struct volume *volume, const uint8_t master[MASTER_KEY_SIZE],
                        const struct settings *settings)
{
        uint8_t digest[SUBKEY_SIZE];
        subkey_derive(digest, master, settings, KEY_FOR_KEYS);
        crypto_generichash(digest, sizeof(digest), digest, sizeof(digest), NULL, 0);
        for (const struct kept_keys *kept = volume->kept; kept; kept = kept->next)
                if (sodium_memcmp(kept->digest, digest, sizeof(digest)) == 0)
                        return kept->keys;

        struct kept_keys *kept = malloc(sizeof(*kept));
        if (!kept || !(kept->keys = keyset_new(master, settings))) {
                free(kept);
                return NULL;
        }
        memcpy(kept->digest, digest, sizeof(digest));
        kept->next = volume->kept;
        volume->kept = kept;
        return kept->keys;
}

static void forget_keys(struct volume *volume)
{
        memset((void *)volume->previous, 0, sizeof(volume->previous));
        guarded_free(volume->masters);
        volume->keys = volume->target = NULL;
        volume->masters = NULL;
}

void volume_close(struct volume *volume)
{
        forget_keys(volume);
        for (struct kept_keys *kept; (kept = volume->kept); free(kept)) {
                volume->kept = kept->next;
                keyset_free(kept->keys);
        }
        if (volume->root >= 0)
                close(volume->root);
        if (volume->place.kind == CONFIG_ELSEWHERE)
                close(volume->place.dir);
        volume->root = -1;
        volume->place = config_place_in_volume(-1);
}

struct config_place volume_config_place(const struct volume *volume, enum config_place_kind kind)
{
        return kind == CONFIG_IN_VOLUME ? config_place_in_volume(volume->root)
                                        : config_place_in_plain_folder(volume->root);
}

struct stat volume_stat_config(const struct volume *volume)
{
        struct stat st;
        if (sys_stat(volume->place.dir, volume->place.name, &st) < 0)
                sys_stat(volume->place.dir, volume->place.backup, &st);
        return st;
}

bool volume_is_at(const char *path)
{
        char file[PATH_MAX + sizeof("/" CONFIG_NAME)];
        (void)snprintf(file, sizeof(file), "%s/" CONFIG_NAME, path);
        return access(file, F_OK) == 0;
}

int volume_load(struct volume *volume)
{
        return config_load(&volume->config, &volume->copies, &volume->place, &volume->error);
}

void seal_under(struct sealed_key *sealed, const uint8_t key[MASTER_KEY_SIZE],
                const uint8_t master[MASTER_KEY_SIZE], const struct settings *settings, bool pins)
{
        uint8_t sealing_key[SUBKEY_SIZE];

        subkey_derive(sealing_key, master, settings, KEY_FOR_KEYS);
        key_seal(sealed, key, sealing_key, pins ? PINNED_NONCE_ZEROS : 0);
        sodium_memzero(sealing_key, sizeof(sealing_key));
}

static bool unseal_under(uint8_t key[MASTER_KEY_SIZE], const struct sealed_key *sealed,
                         const uint8_t master[MASTER_KEY_SIZE], const struct settings *settings)
{
        uint8_t sealing_key[SUBKEY_SIZE];

        subkey_derive(sealing_key, master, settings, KEY_FOR_KEYS);
        bool ok = key_unseal(key, sealed, sealing_key);
        sodium_memzero(sealing_key, sizeof(sealing_key));
        return ok;
}

static int forged(struct error *error)
{
        return error_set(error, ERR_FORGED,
                         "the configuration fails authentication: it was changed without the key");
}

int check_mac(const struct config *config, const uint8_t master[MASTER_KEY_SIZE],
              struct error *error)
{
        uint8_t mac[CONFIG_HASH_SIZE];

        if (!config_compute_mac(mac, config, master))
                return error_no_memory(error);
        return sodium_memcmp(mac, config->mac, sizeof(mac)) == 0 ? 0 : forged(error);
}

static int load_if_ours(const struct volume *volume, struct config *config, enum copy_state *copies)
{
        struct error ignored;
        int err = config ? config_load(config, copies, &volume->place, &ignored) : -ENOMEM;
        if (!err)
                err = check_mac(config, volume->masters->present, &ignored);
        if (!err && !settings_equal(&config->settings, &volume->config.settings))
                err = ERR_OUTDATED;
        return err;
}

bool volume_look_for_news(const struct volume *volume, bool *has_read)
{
        struct config *config = malloc(sizeof(*config));
        enum copy_state copies;
        int err = load_if_ours(volume, config, &copies);
        bool is_outdated = err ? err == ERR_FORGED || err == ERR_OUTDATED || err == ERR_REFUSED
                               : config->migrating != volume->config.migrating ||
                                           memcmp(config->migration.id, volume->config.migration.id,
                                                  MIGRATION_ID_SIZE) != 0;
        *has_read = !err && copies != COPIES_MAIN_LOST;
        free(config);
        return is_outdated;
}

bool volume_is_outdated(const struct volume *volume)
{
        bool has_read;
        return volume_look_for_news(volume, &has_read);
}

bool volume_has_online_migration(const struct volume *volume)
{
        struct config *config = malloc(sizeof(*config));
        enum copy_state copies;
        bool has =
                load_if_ours(volume, config, &copies) == 0 && config->migration.mode.online &&
                (!volume->config.migrating ||
                 memcmp(config->migration.id, volume->config.migration.id, MIGRATION_ID_SIZE) == 0);
        free(config);
        return has;
}

ssize_t volume_read_config(const struct volume *volume, char **text, struct stat *st)
{
        const struct config_place *place = &volume->place;
        struct config *config = malloc(sizeof(*config));
        enum copy_state copies;

        int err = load_if_ours(volume, config, &copies);
        if (!err)
                err = sys_stat(place->dir, copies == COPIES_MAIN_LOST ? place->backup : place->name,
                               st);
        *text = err ? NULL : config_format(config);
        free(config);
        return *text ? (ssize_t)strlen(*text) : err ? err : -ENOMEM;
}

static bool changes_key(const struct config *config)
{
        return config->migrating && config->migration.new_key;
}

/* given is the present master key, or the target's. */
static int unseal_masters(struct master_keys *masters, const struct config *config,
                          const uint8_t given[MASTER_KEY_SIZE], struct error *error)
{
        const struct migration *migration = &config->migration;

        bool is_target =
                changes_key(config) &&
                unseal_under(masters->present, &migration->source_key, given, &migration->target);
        if (!is_target)
                memcpy(masters->present, given, MASTER_KEY_SIZE);
        int err = check_mac(config, masters->present, error);
        if (err)
                return err;

        if (!changes_key(config))
                memcpy(masters->target, masters->present, MASTER_KEY_SIZE);
        else if (!unseal_under(masters->target, &migration->target_key, masters->present,
                               &config->settings))
                return forged(error);
        /* The sealed target key must be the one given, or whoever has the old key could swap in a
         * target key of their own. */
        if (is_target && sodium_memcmp(masters->target, given, MASTER_KEY_SIZE) != 0)
                return forged(error);

        for (size_t i = 0; i < config->previous_count; i++)
                if (!unseal_under(masters->previous[i], &config->previous[i].key, masters->present,
                                  &config->settings))
                        return forged(error);
        return 0;
}

static bool derive_keysets(struct volume *volume)
{
        const struct config *config = &volume->config;
        const struct master_keys *masters = volume->masters;

        for (size_t i = 0; i < config->previous_count; i++) {
                volume->previous[i] =
                        keys_for(volume, masters->previous[i], &config->previous[i].settings);
                if (!volume->previous[i])
                        return false;
                volume->previous[i]->retired =
                        sodium_memcmp(masters->previous[i], masters->present, MASTER_KEY_SIZE) != 0;
        }
        if (config->migrating)
                volume->target = keys_for(volume, masters->target, &config->migration.target);
        volume->keys = keys_for(volume, masters->present, &config->settings);
        if (volume->target)
                volume->target->retired = false;
        if (volume->keys)
                volume->keys->retired = false;
        return volume->keys && (volume->target || !config->migrating);
}

/* The key may lie in the volume's own memory. */
static int adopt_master(struct volume *volume, const uint8_t master[MASTER_KEY_SIZE])
{
        struct master_keys *masters = guarded_alloc(sizeof(*masters));
        if (!masters)
                return error_no_memory(&volume->error);

        int err = unseal_masters(masters, &volume->config, master, &volume->error);
        forget_keys(volume);
        volume->masters = masters;
        if (!err && !derive_keysets(volume))
                err = error_no_memory(&volume->error);
        if (err)
                forget_keys(volume);
        return err;
}

int volume_unlock_with_master(struct volume *volume, const uint8_t master[MASTER_KEY_SIZE])
{
        int err = adopt_master(volume, master);

        /* No slot has confirmed this key, so a bad mac more likely means a wrong key than a
         * forgery. */
        if (err == ERR_FORGED)
                return error_set(&volume->error, ERR_WRONG_SECRET,
                                 "that is not this volume's recovery key");
        return err;
}

static int open_any_slot(uint8_t master[MASTER_KEY_SIZE], const struct slot **opened,
                         const struct config *config, const struct secret *secret,
                         struct error *error)
{
        struct error second;

        int err = slots_open(master, opened, &config->slots, secret, error);
        if (!err || !changes_key(config))
                return err;

        int second_err = slots_open(master, opened, &config->migration.slots, secret, &second);
        if (second_err == ERR_WRONG_SECRET)
                return err;
        if (second_err)
                *error = second;
        return second_err;
}

int volume_unlock(struct volume *volume, const struct secret *secret)
{
        uint8_t master[MASTER_KEY_SIZE];
        const struct slot *opened;

        int err = open_any_slot(master, &opened, &volume->config, secret, &volume->error);
        if (!err)
                err = adopt_master(volume, master);
        if (!err)
                volume->opened_by = *opened;
        sodium_memzero(master, sizeof(master));
        return err;
}

int volume_reload(struct volume *volume)
{
        struct config *config = malloc(sizeof(*config));
        enum copy_state copies;
        if (!config)
                return error_no_memory(&volume->error);

        /* A migration may have replaced the master key since the volume was unlocked. */
        const uint8_t *master = volume->masters->present;
        int err = config_load(config, &copies, &volume->place, &volume->error);
        if (!err && check_mac(config, master, &volume->error)) {
                master = volume->masters->target;
                err = check_mac(config, master, &volume->error);
        }
        if (!err) {
                volume->config = *config;
                volume->copies = copies;
                err = adopt_master(volume, master);
        }
        free(config);
        return err;
}
