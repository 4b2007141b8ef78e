/* xoofs status */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/migration_info.h"
#include "cli/mount_list.h"
#include "session/session.h"

static const char *const state_names[] = {
        [MOUNT_ATTACHED] = "mounted",
        [MOUNT_DETACHED] = "detached",
        [MOUNT_STALE] = "stale",
};

static const char *options_of(const struct listed_mount *mount)
{
        if (mount->has_report)
                return mount->report.options;
        return mount->entry.read_only ? "ro" : "rw";
}

static void print_field(const char *name, const char *text)
{
        printf("%-14s", name);
        put_escaped(text, stdout);
        putchar('\n');
}

static void print_obstacle(const struct listed_mount *mount)
{
        struct migration_report report;
        if (control_ask_migration(&mount->entry, false, &report) == 0 &&
            report.state == MIGRATION_STUCK)
                print_field("held up by:", error_text((int)report.error));
}

static void print_text(const struct listed_mount *mount, const struct volume *migrating)
{
        const struct daemon_report *report = &mount->report;

        print_field("mount point:", mount->entry.point);
        print_field("volume:", mount->entry.source);
        print_field("state:", state_names[mount->state]);
        print_field("options:", options_of(mount));
        if (mount->daemon.pid)
                printf("daemon:       process %d%s\n", (int)mount->daemon.pid,
                       mount->has_report ? "" : ", which does not answer");
        if (mount->has_report)
                printf("open files:   %" PRIu64 "\nconflicts:    %" PRIu64
                       "\nerrors:       %" PRIu64 "\n",
                       report->open_files, report->conflicts, report->errors);
        if (migrating) {
                print_migration(migrating, mount->entry.source);
                print_obstacle(mount);
        }
        if (mount->state != MOUNT_ATTACHED) {
                printf("to end it:    xoofs unmount %s",
                       mount->state == MOUNT_DETACHED ? "--force " : "");
                put_escaped(quoted(mount->entry.point), stdout);
                putchar('\n');
        }
}

/* JSON has only Unicode, so any other byte becomes the replacement character. */
static json_t *json_of_path(const char *path)
{
        utf8proc_uint8_t text[3 * PATH_MAX];
        size_t length = 0;

        while (*path) {
                utf8proc_int32_t point;
                utf8proc_ssize_t used = utf8proc_iterate((const utf8proc_uint8_t *)path,
                                                         (utf8proc_ssize_t)strlen(path), &point);
                length += (size_t)utf8proc_encode_char(used > 0 ? point : 0xfffd, text + length);
                path += used > 0 ? used : 1;
        }
        return json_stringn((const char *)text, length);
}

static json_t *json_if_known(bool known, uint64_t number)
{
        return known ? json_integer((json_int_t)number) : json_null();
}

static json_t *json_of_mount(const struct listed_mount *mount, const struct volume *migrating)
{
        const struct daemon_report *report = &mount->report;
        json_t *object = json_pack(
                "{so so ss so so so so so}", "volume", json_of_path(mount->entry.source),
                "mountpoint", json_of_path(mount->entry.point), "state", state_names[mount->state],
                "pid", json_if_known(mount->daemon.pid, (uint64_t)mount->daemon.pid), "options",
                json_of_path(options_of(mount)), "open_files",
                json_if_known(mount->has_report, report->open_files), "conflicts",
                json_if_known(mount->has_report, report->conflicts), "errors",
                json_if_known(mount->has_report, report->errors));

        return migrating ? json_join(object, json_pack("{so}", "migration",
                                                       json_of_migration_state(migrating)))
                         : object;
}

/* Adds the mount to the array or, without one, prints it. Only a volume whose daemon knows of a
 * migration is opened, so that a share that hangs does not hang this. */
static int show(const struct listed_mount *mount, const char *config, json_t *array)
{
        bool opens = mount->has_report && mount->report.migrating;
        const struct volume *migrating = NULL;
        struct session session;
        int status = 0;

        if (opens && session_open_folder(&session, mount->entry.source, USE_LOOK) == 0 &&
            session_place_config(&session, config) == 0 && volume_load(&session.volume) == 0 &&
            session.volume.config.migrating)
                migrating = &session.volume;
        if (!array)
                print_text(mount, migrating);
        else if (json_array_append_new(array, json_of_mount(mount, migrating)) < 0)
                status = fail(EXIT_FAILED, "out of memory");
        if (opens)
                session_close(&session);
        return status;
}

int cmd_status(const struct arguments *arguments)
{
        const char *name = arguments->operands[0];
        json_t *array = arguments->json ? json_array() : NULL;
        size_t shown = 0, unlocked = 0;
        struct mount_list list;

        int status = mount_list_read(&list);
        for (size_t i = list.count; !status && i-- > 0;) {
                const struct listed_mount *mount = &list.items[i];
                if (name && !path_leads_to(name, mount->entry.point) &&
                    !path_leads_to(name, mount->entry.source))
                        continue;
                if (shown++ && !array)
                        putchar('\n');
                unlocked += mount->state != MOUNT_STALE;
                status = show(mount, arguments->config, array);
        }
        if (!status && array) {
                json_dumpf(array, stdout, JSON_INDENT(2));
                putchar('\n');
        } else if (!status && !shown && !name) {
                say("nothing is mounted");
        }
        json_decref(array);
        free(list.items);
        return !status && name && !unlocked ? fail(EXIT_FAILED, "%s: not mounted", name) : status;
}
