/* xoofs passwd, and xoofs key */
#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/access.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/secrets.h"
#include "cli/slot_table.h"
#include "volume/recovery_key.h"

static void warn_of_old_copies(const struct access *access)
{
        if (access->session.is_reverse)
                say("old copies of the configuration still open every backup with the old secret, "
                    "later ones too; only a new 'xoofs init --reverse' prevents that");
        else
                say("old copies of " CONFIG_NAME " still open the data with the old secret; 'xoofs "
                    "migrate --new-key %s' prevents that",
                    quoted_volume(access->path));
}

/* A second slot, such as a cheap one for a board, often has the same password. The user would
 * believe that the old password no longer works. */
static void warn_if_secret_opens_another(const struct access *access)
{
        struct slot_list others = access->session.volume.config.slots;
        uint8_t master[MASTER_KEY_SIZE];
        const struct slot *other;
        struct error ignored;

        slot_remove(&others, access->session.volume.opened_by.label);
        if (slots_open(master, &other, &others, &access->secret, &ignored) == 0) {
                say("%s: the old secret also opens key slot '%s'", access->path, other->label);
                hint("run the same command again to change that one");
        }
        sodium_memzero(master, sizeof(master));
}

static const char *label_stem(const struct secret_source *source)
{
        if (source->origin == FROM_TOKEN)
                return "fido2";
        if (!origin_is_key(source->origin))
                return "password";
        return source->companion_origin == FROM_TERMINAL ? "key-file" : "two-factor";
}

static int add_slot(struct access *access, const struct slot_request *request)
{
        int status = access_report(access, volume_add_slot(&access->session.volume, request));

        if (!status)
                say("%s: added key slot '%s'", access->path, request->label);
        return status;
}

static int change_password(struct access *access, const struct arguments *arguments)
{
        struct volume *volume = &access->session.volume;
        struct slot_request request;

        access->keep_secret = true;
        int status =
                access_report(access, config_check_not_migrating(&volume->config, &volume->error));
        if (!status)
                status = access_unlock(access, &arguments->secret);
        if (!status)
                status = access_request_slot(access, arguments, &request);
        if (status)
                return status;
        if (!volume->opened_by.label[0])
                return add_slot(access, &request);

        /* After unlocking with a token, the new password gets a new slot. The user has forgotten
         * the old password, and does not mean to give up the token. */
        if (volume->opened_by.type == SLOT_FIDO2 && arguments->new_secret.origin != FROM_TOKEN) {
                pick_unused_label(request.label, &volume->config.slots,
                                  label_stem(&arguments->new_secret));
                return add_slot(access, &request);
        }

        int err = volume_replace_opened_slot(volume, &request);
        status = access_report(access, err);
        if (err == ERR_SYSTEM)
                hint("the change may have taken effect all the same, so keep both secrets until "
                     "passwd has succeeded");
        if (status)
                return status;
        say("%s: changed key slot '%s'", access->path, request.label);
        if (access->secret.kind == SECRET_PAIR && access->new_secret.kind == SECRET_SINGLE) {
                say("%s: warning: the slot now opens with the new secret alone", access->path);
                hint("to require a password and a key file again, run passwd with --new-key-file "
                     "and '--new-password-file "
                     "-'");
        }
        warn_of_old_copies(access);
        warn_if_secret_opens_another(access);
        return 0;
}

int cmd_passwd(const struct arguments *arguments)
{
        return run_on_keys(change_password, arguments, USE_READ);
}

static int list_keys(struct access *access, const struct arguments *arguments)
{
        int status = 0;

        if (arguments->secret.origin != FROM_TERMINAL)
                status = access_unlock(access, &arguments->secret);
        if (!status)
                print_slots(&access->session.volume.config.slots, "",
                            access->session.volume.opened_by.label);
        return status;
}

int cmd_key_list(const struct arguments *arguments)
{
        return run_on_keys(list_keys, arguments, USE_LOOK);
}

static int add_key(struct access *access, const struct arguments *arguments)
{
        struct slot_request request = {
                .secret = &access->new_secret,
                .cost = { arguments->kdf_memory_mib * 1024, arguments->kdf_passes, 0 },
        };

        if (arguments->label)
                snprintf(request.label, sizeof(request.label), "%s", arguments->label);
        else
                pick_unused_label(request.label, &access->session.volume.config.slots,
                                  label_stem(&arguments->new_secret));

        int status = access_report(access, config_check_can_add(&access->session.volume.config,
                                                                request.label,
                                                                &access->session.volume.error));
        if (!status)
                status = access_unlock(access, &arguments->secret);
        if (!status)
                status = access_read_new_secret(access, &arguments->new_secret);
        return status ? status : add_slot(access, &request);
}

int cmd_key_add(const struct arguments *arguments)
{
        if (arguments->label && !label_is_valid(arguments->label))
                return fail(EXIT_USAGE,
                            "a label is 1 to %d letters, digits, spaces and ._@- in ASCII, "
                            "unlike '%s'",
                            LABEL_MAX, arguments->label);
        return run_on_keys(add_key, arguments, USE_READ);
}

static int remove_key(struct access *access, const struct arguments *arguments)
{
        struct volume *volume = &access->session.volume;

        int status = access_report(
                access, config_check_can_remove(&volume->config, arguments->label, &volume->error));
        if (!status)
                status = access_unlock(access, &arguments->secret);
        if (!status)
                status = access_report(access, volume_remove_slot(volume, arguments->label));
        if (status)
                return status;
        say("%s: removed key slot '%s'", access->path, arguments->label);
        warn_of_old_copies(access);
        return 0;
}

int cmd_key_remove(const struct arguments *arguments)
{
        if (!arguments->label) {
                say("key remove needs --label");
                hint("'xoofs key list %s' shows the labels", quoted(arguments->operands[0]));
                return EXIT_USAGE;
        }
        return run_on_keys(remove_key, arguments, USE_READ);
}

static int print_recovery_key(struct access *access, const struct arguments *arguments)
{
        const struct config *config = &access->session.volume.config;
        char line[RECOVERY_KEY_TEXT_SIZE];

        int status = access_unlock(access, &arguments->secret);
        if (status)
                return status;
        if (config->migrating && config->migration.new_key)
                say("%s: this is the key of the unfinished migration; keep the old one too until "
                    "it has finished",
                    access->path);

        /* Bypass stdio, whose buffer is never wiped. */
        recovery_key_format(line, access->session.volume.masters->target);
        line[sizeof(line) - 1] = '\n';
        if (write(STDOUT_FILENO, line, sizeof(line)) != sizeof(line))
                status = fail(EXIT_FAILED, "cannot write to standard output: %s", strerror(errno));
        sodium_memzero(line, sizeof(line));
        return status;
}

int cmd_key_recovery(const struct arguments *arguments)
{
        return run_on_keys(print_recovery_key, arguments, USE_READ);
}
