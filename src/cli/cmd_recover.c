/* xoofs recover */
#include <sodium.h>
#include <string.h>

#include "cli/access.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/secrets.h"

#define NAME_MAX_CHOICES (NAME_MAX_HIGHEST - NAME_MAX_LOWEST + 1)
#define SETTINGS_CHOICES (NAME_MAX_CHOICES * 2 * 2 * WIDE_VOLUME_CIPHERS)

struct findings {
        unsigned count; /* of settings that decipher something in the root */
        struct settings first;
};

static struct settings nth_settings(unsigned n)
{
        return (struct settings){
                .integrity = n % 2,
                .sector_size = n / 2 % 2 ? 512 : 4096,
                .name_max = NAME_MAX_LOWEST + n / 4 % NAME_MAX_CHOICES,
                .cipher = (enum wide_cipher)(n / 4 / NAME_MAX_CHOICES),
        };
}

static int try_all_settings(struct findings *found, const struct access *access,
                            const uint8_t master[MASTER_KEY_SIZE])
{
        for (unsigned n = 0; n < SETTINGS_CHOICES; n++) {
                struct settings settings = nth_settings(n);
                struct keyset *keys = keyset_new(master, &settings);
                if (!keys)
                        return fail(EXIT_FAILED, "out of memory");

                int state = store_probe_root(access->volume.root, keys);
                keyset_free(keys);
                if (state < 0)
                        return fail(EXIT_FAILED, "%s: cannot read the folder: %s", access->path,
                                    strerror(-state));
                if (state == ROOT_OURS && found->count++ == 0)
                        found->first = settings;
        }
        return 0;
}

static int judge(const struct findings *found, const struct access *access)
{
        if (found->count == 0)
                return fail(EXIT_WRONG_SECRET, "%s: that is not this volume's recovery key",
                            access->path);
        if (found->count == 1)
                return 0;
        say("%s: a migration was under way, and the key alone cannot tell how to finish it",
            access->path);
        hint("restore " CONFIG_NAME " from a backup made since the migration began");
        return EXIT_FAILED;
}

static int rebuild(struct access *access, const struct arguments *arguments,
                   const uint8_t master[MASTER_KEY_SIZE])
{
        struct slot_request request = {
                .label = "default",
                .secret = &access->new_secret,
                .cost = { arguments->kdf_memory_mib * 1024, arguments->kdf_passes, 0 },
        };
        struct findings found = { 0 };
        char text[SETTINGS_TEXT_SIZE];
        int set_aside;

        int status = try_all_settings(&found, access, master);
        if (!status)
                status = judge(&found, access);
        if (!status)
                status = read_new_secret(&access->new_secret, &arguments->new_secret);
        if (!status)
                status = access_report(access, volume_create(&access->volume, &found.first, master,
                                                             &request, &set_aside));
        if (status)
                return status;

        say("%s: rebuilt the configuration: %s", access->path,
            settings_describe(text, &found.first));
        if (set_aside)
                say("%s: what was there is kept as " CONFIG_NAME "*.old*, where old passwords may "
                    "still open it; delete that once all is well",
                    access->path);
        return 0;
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
        return rebuild(access, arguments, master);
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
