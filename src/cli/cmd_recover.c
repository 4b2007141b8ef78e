/* xoofs recover */
#include <errno.h>
#include <sodium.h>
#include <string.h>

#include "cli/access.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/secrets.h"
#include "offline/migrate/state.h"
#include "store/side.h"

#define NAME_MAX_CHOICES (NAME_MAX_HIGHEST - NAME_MAX_LOWEST + 1)
#define SETTINGS_CHOICES (NAME_MAX_CHOICES * 2 * 2 * WIDE_VOLUME_CIPHERS)

static struct settings nth_settings(unsigned n)
{
        return (struct settings){
                .integrity = n % 2,
                .sector_size = n / 2 % 2 ? 512 : 4096,
                .name_max = NAME_MAX_LOWEST + n / 4 % NAME_MAX_CHOICES,
                .cipher = (enum wide_cipher)(n / 4 / NAME_MAX_CHOICES),
        };
}

static int try_id_file(int root, const struct keyset *keys)
{
        const struct store store = { .root = root, .keys = keys, .read_only = true };
        struct dir_id id;

        return side_read_id(&store, root, keys, &id);
}

/* Several settings fit if a migration has left entries behind. The id file's are the volume's. */
static void add_fitting(struct config *outline, const struct settings *settings, bool has_id_file)
{
        struct settings other = *settings;

        if (!outline->settings.sector_size) {
                outline->settings = *settings;
                return;
        }
        if (has_id_file) {
                other = outline->settings;
                outline->settings = *settings;
        }
        /* One place stays free for a migration's source. */
        if (outline->previous_count < MAX_PREVIOUS_KEYS - 1)
                outline->previous[outline->previous_count++].settings = other;
}

static int try_settings(struct config *outline, int root, const uint8_t master[MASTER_KEY_SIZE],
                        const struct settings *settings)
{
        uint8_t id[MIGRATION_ID_SIZE];

        if (migration_identify(root, master, settings, id)) {
                outline->migrating = true;
                outline->migration.target = *settings;
                memcpy(outline->migration.id, id, sizeof(id));
                return 0;
        }

        struct keyset *keys = keyset_new(master, settings);
        if (!keys)
                return -ENOMEM;
        int state = store_probe_root(root, keys);
        if (state == ROOT_OURS)
                add_fitting(outline, settings, try_id_file(root, keys) == 0);
        keyset_free(keys);
        return state < 0 ? state : 0;
}

/* Fills in a cleared outline. Its sector size stays 0 if nothing but the journal fits. */
static int find_settings(struct config *outline, const struct access *access,
                         const uint8_t master[MASTER_KEY_SIZE])
{
        for (unsigned n = 0; n < SETTINGS_CHOICES; n++) {
                struct settings settings = nth_settings(n);

                int err = try_settings(outline, access->volume.root, master, &settings);
                if (err)
                        return fail(EXIT_FAILED, "%s: cannot read the folder: %s", access->path,
                                    strerror(-err));
        }

        bool fits = outline->settings.sector_size != 0;
        if (!fits && !outline->migrating)
                return fail(EXIT_WRONG_SECRET, "%s: that is not this volume's recovery key",
                            access->path);
        if (fits && outline->migrating == migration_has_journal(access->volume.root))
                return 0;

        say("%s: a migration was under way, and this key opens only one side of it", access->path);
        hint("restore " CONFIG_NAME " from a backup made since the migration began");
        hint("failing that, copy the volume once for each recovery key, delete xoofs.journal from "
             "the copies, and recover each: together they show all but the one large file that "
             "xoofs.part belongs to");
        return EXIT_FAILED;
}

/* The key from before `migrate --new-key` still fits what that left behind, and must not displace
 * the configuration of all the rest. */
static int refuse_outdated_key(const struct config *outline, const struct access *access,
                               const uint8_t master[MASTER_KEY_SIZE])
{
        struct keyset *keys = keyset_new(master, &outline->settings);
        int err = keys ? try_id_file(access->volume.root, keys) : -ENOMEM;

        keyset_free(keys);
        if (!err || err == -ENOENT || outline->migrating)
                return 0;
        say("%s: that key opens only some entries, and may be from before 'migrate --new-key'",
            access->path);
        hint("use the newest recovery key; if this is it, move " CONFIG_NAME
             " and its .bak away and try again");
        return EXIT_WRONG_SECRET;
}

static void announce(const struct access *access, int set_aside)
{
        const struct config *config = &access->volume.config;
        char text[SETTINGS_TEXT_SIZE];

        say("%s: rebuilt the configuration: %s", access->path,
            settings_describe(text, &config->settings));
        if (set_aside)
                say("%s: what was there is kept as " CONFIG_NAME "*.old*, where old passwords may "
                    "still open it; delete that once all is well",
                    access->path);
        if (config->migrating)
                hint("a migration was under way; finish it with 'xoofs migrate %s'",
                     quoted(access->path));
        else if (config->previous_count)
                hint("some entries have earlier settings; 'xoofs check --repair %s' brings them in",
                     quoted(access->path));
}

static int rebuild(struct access *access, const struct arguments *arguments,
                   const uint8_t master[MASTER_KEY_SIZE], bool has_config)
{
        struct slot_request request = {
                .label = "default",
                .secret = &access->new_secret,
                .cost = { arguments->kdf_memory_mib * 1024, arguments->kdf_passes, 0 },
        };
        struct config outline = { 0 };
        int set_aside;

        int status = find_settings(&outline, access, master);
        if (!status && has_config)
                status = refuse_outdated_key(&outline, access, master);
        if (!status)
                status = read_new_secret(&access->new_secret, &arguments->new_secret);
        if (!status)
                status = access_report(access, volume_recreate(&access->volume, &outline, master,
                                                               &request, &set_aside));
        if (!status)
                announce(access, set_aside);
        return status;
}

/* A configuration that works has slots, and perhaps older keys, which a new one would lose. */
static int add_to_intact(struct access *access, const struct arguments *arguments)
{
        struct slot_request request;

        int status = access_report(access, volume_check_not_migrating(&access->volume));
        if (!status)
                status = access_request_slot(access, arguments, &request);
        if (!status)
                status = access_report(access, volume_add_slot(&access->volume, &request));
        if (!status)
                say("%s: the configuration was intact; added key slot '%s' to it", access->path,
                    request.label);
        return status;
}

static int recover_with(struct access *access, const struct arguments *arguments,
                        const uint8_t master[MASTER_KEY_SIZE], bool has_config)
{
        struct volume *volume = &access->volume;

        int err = has_config ? volume_unlock_with_master(volume, master) : FAULT_MISSING;
        if (err == FAULT_SYSTEM)
                return access_report(access, err);
        if (!err &&
            (store_probe_root(volume->root, volume->keys) != ROOT_FOREIGN ||
             (volume->target && store_probe_root(volume->root, volume->target) == ROOT_OURS)))
                return add_to_intact(access, arguments);
        return rebuild(access, arguments, master, has_config);
}

static int recover(struct access *access, const struct arguments *arguments)
{
        uint8_t master[MASTER_KEY_SIZE];
        int status = 0;

        int err = volume_load(&access->volume);
        if (err == FAULT_SYSTEM || err == FAULT_REFUSED) {
                status = access_report(access, err);
                if (err == FAULT_REFUSED)
                        hint("unless a newer xoofs wrote it, move it away and try again");
                return status;
        }
        if (err && store_probe_root(access->volume.root, NULL) == ROOT_BLANK)
                return fail(EXIT_FAILED, "%s: nothing to recover: no encrypted files are there",
                            access->path);

        for (int cipher = 0; !status && cipher < WIDE_VOLUME_CIPHERS; cipher++)
                status = check_cipher((enum wide_cipher)cipher);
        if (!status)
                status = read_recovery_key(master, &arguments->secret);
        if (!status)
                status = recover_with(access, arguments, master, !err);
        sodium_memzero(master, sizeof(master));
        return status;
}

int cmd_recover(const struct arguments *arguments)
{
        struct access access;

        int status = access_open_folder(&access, arguments->operands[0], USE_READ);
        if (!status)
                status = recover(&access, arguments);
        access_close(&access);
        return status;
}
