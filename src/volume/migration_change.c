/* The changes of the configuration by which a migration begins, turns and ends. */
#include <sodium.h>
#include <string.h>

#include "volume/unlock.h"

/* More than the text of one item of "previous", and of a migration's mode. */
#define PREVIOUS_KEY_TEXT_SIZE 512

static int record_migration(struct config *config, const void *migration, struct error *error)
{
        if (config_check_not_migrating(config, error))
                return ERR_MIGRATING;
        /* Refused now, because finishing must never fail for want of room. */
        if (config->previous_count == MAX_PREVIOUS_KEYS)
                return error_set(error, ERR_REFUSED,
                                 "%d migrations have left entries behind; run 'xoofs check "
                                 "--repair' first",
                                 MAX_PREVIOUS_KEYS);
        config->migrating = true;
        config->migration = *(const struct migration *)migration;
        return check_room(config, PREVIOUS_KEY_TEXT_SIZE, error);
}

static int draw_target_key(struct migration *migration, uint8_t target[MASTER_KEY_SIZE],
                           struct volume *volume, const struct slot_request *request)
{
        const uint8_t *source = volume->masters->present;

        randombytes_buf(target, MASTER_KEY_SIZE);
        seal_under(&migration->target_key, target, source, &volume->config.settings, false);
        seal_under(&migration->source_key, source, target, &migration->target, false);
        migration->new_key = true;
        migration->slots.count = 1;
        return slot_create(&migration->slots.items[0], request, target, &volume->error);
}

int volume_begin_migration(struct volume *volume, const struct settings *target,
                           const struct slot_request *new_key, struct migration_mode mode)
{
        struct migration migration = { .target = *target, .mode = mode };
        struct keyset *keys = NULL;
        uint8_t master[MASTER_KEY_SIZE];

        randombytes_buf(migration.id, sizeof(migration.id));
        memcpy(master, volume->masters->present, sizeof(master));
        int err = new_key ? draw_target_key(&migration, master, volume, new_key) : 0;
        if (!err) {
                keys = keys_for(volume, master, target);
                err = keys ? change_config(volume, record_migration, &migration)
                           : error_no_memory(&volume->error);
        }
        if (!err) {
                volume->target = keys;
                memcpy(volume->masters->target, master, sizeof(master));
        }
        sodium_memzero(master, sizeof(master));
        return err;
}

static int check_migrating(const struct config *config, struct error *error)
{
        return config->migrating ? 0 : error_set(error, ERR_REFUSED, "the migration has finished");
}

static int set_online(struct config *config, const void *rate_kib, struct error *error)
{
        config->migration.mode.online = true;
        config->migration.mode.rate_kib = *(const unsigned *)rate_kib;
        return check_migrating(config, error);
}

int volume_set_online(struct volume *volume, unsigned rate_kib)
{
        return change_config(volume, set_online, &rate_kib);
}

static int ask_cancel(struct config *config, const void *unused, struct error *error)
{
        (void)unused;
        if (!config->migration.mode.cancel)
                config->migration.mode.cancel = CANCEL_ASKED;
        config->migration.mode.rate_kib = 0;
        return check_migrating(config, error);
}

int volume_ask_cancel(struct volume *volume)
{
        return change_config(volume, ask_cancel, NULL);
}

static bool same_keys(const struct settings *a, const uint8_t *a_master, const struct settings *b,
                      const uint8_t *b_master)
{
        return settings_equal(a, b) && sodium_memcmp(a_master, b_master, MASTER_KEY_SIZE) == 0;
}

/* After a migration back to earlier keys, what those left behind is readable again. */
static void keep_previous(struct config *next, const uint8_t next_master[MASTER_KEY_SIZE],
                          const struct settings *settings, const uint8_t master[MASTER_KEY_SIZE],
                          bool pins)
{
        if (same_keys(settings, master, &next->settings, next_master))
                return;

        struct previous_key *item = &next->previous[next->previous_count++];
        item->settings = *settings;
        seal_under(&item->key, master, next_master, &next->settings, pins);
}

bool config_has_pinned_keys(const struct config *config)
{
        bool has = false;
        for (size_t i = 0; i < config->previous_count; i++)
                has |= sodium_is_zero(config->previous[i].key.nonce, PINNED_NONCE_ZEROS);
        return has;
}

/* The configuration as it would be under the target's keys, without the migration. */
static void arrive(struct config *next, const struct volume *volume, bool pins)
{
        const struct config *config = &volume->config;
        const struct master_keys *masters = volume->masters;
        *next = (struct config){
                .settings = config->migration.target,
                .slots = config->migration.new_key ? config->migration.slots : config->slots,
        };
        for (size_t i = 0; i < config->previous_count; i++)
                keep_previous(next, masters->target, &config->previous[i].settings,
                              masters->previous[i], pins);
}

/* Takes the lock. A command beside a mount may have asked for a cancel since the last look. */
static int commit_under_target(struct volume *volume, struct config *next)
{
        struct config stored;
        enum copy_state copies;
        int err = lock_config(volume->place.dir, &volume->error);
        if (err)
                return err;
        if (!next->migrating &&
            config_load(&stored, &copies, &volume->place, &volume->error) == 0 &&
            stored.migration.mode.cancel == CANCEL_ASKED)
                err = error_set(&volume->error, ERR_STOPPED, "the migration has been cancelled");
        else
                err = commit_config(volume, next, volume->masters->target);
        unlock_config(volume->place.dir);
        return err ? err : volume_unlock_with_master(volume, volume->masters->target);
}

int volume_finish_migration(struct volume *volume, enum old_keys old_keys)
{
        const struct config *config = &volume->config;
        struct config next;
        if (!config->migrating || config->previous_count == MAX_PREVIOUS_KEYS)
                return error_set(&volume->error, ERR_REFUSED, "there is no migration to finish");
        arrive(&next, volume, config_has_pinned_keys(config));

        /* What an earlier migration missed may have been half converted to this one's source. */
        bool pins = old_keys == OLD_KEYS_PINNED || config_has_pinned_keys(config);
        if (pins || old_keys == OLD_KEYS_NEEDED)
                keep_previous(&next, volume->masters->target, &config->settings,
                              volume->masters->present, pins);
        return commit_under_target(volume, &next);
}

int volume_reverse_migration(struct volume *volume, bool pins)
{
        const struct config *config = &volume->config;
        const struct migration *forth = &config->migration;
        struct config next;
        pins |= config_has_pinned_keys(config);
        arrive(&next, volume, pins);

        /* A pin needs an item to carry it. This one leaves the list at the end of the way back. */
        if (pins && !next.previous_count)
                keep_previous(&next, volume->masters->target, &config->settings,
                              volume->masters->present, true);
        next.migrating = true;
        next.migration = (struct migration){ .target = config->settings,
                                             .mode = forth->mode,
                                             .new_key = forth->new_key,
                                             .target_key = forth->source_key,
                                             .source_key = forth->target_key,
                                             .slots = config->slots };
        next.migration.mode.cancel = CANCEL_REVERSED;
        randombytes_buf(next.migration.id, sizeof(next.migration.id));
        return commit_under_target(volume, &next);
}
