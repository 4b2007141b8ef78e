#include "fuse/control.h"

#include "util/clock.h"
#include "util/small_file.h"
#include "util/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sodium.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <unistd.h>

#define REQUEST_WAIT "wait"
#define REQUEST_END "end"
#define REQUEST_STATUS "status"
#define REQUEST_PROGRESS "progress"
#define REQUEST_MIGRATE "migrate"
#define REPLY_OK "ok"
#define REPLY_ERROR "error "

#define NAME_START "xoofs/"
#define LISTENING "00010000" /* a socket's flags in /proc */
#define NAME_SIZE 96
#define PACKET_SIZE 256
#define REPORT_SIZE (sizeof(struct daemon_report) + PACKET_SIZE)
#define REPORT_WAIT_MS 2000
#define MAX_CLIENTS 8
#define ACCEPTS_PER_TURN 64
#define NO_DESCRIPTOR_PAUSE_MS 10

static struct {
        int listener;
        status_handler *handler;
        migration_handler *on_migration;
        void *context;
        size_t count;
        struct client {
                int fd;
                bool waits;
        } clients[MAX_CLIENTS]; /* the oldest first */
} server = { .listener = -1 };

static size_t start_name(char name[NAME_SIZE], dev_t device)
{
        return (size_t)snprintf(name, NAME_SIZE, NAME_START "%u:%u/", major(device), minor(device));
}

/* Returns a new socket that is bound or connected to the name, or a negative errno. */
static int open_socket(const char *name, bool as_server)
{
        struct sockaddr_un address = { .sun_family = AF_UNIX };
        socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
        memcpy(address.sun_path + 1, name, strlen(name) + 1);

        int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd < 0)
                return -errno;
        int err = or_errno(as_server ? bind(fd, (struct sockaddr *)&address, length)
                                     : connect(fd, (struct sockaddr *)&address, length));
        if (err)
                close(fd);
        return err ? err : fd;
}

/* A user namespace shows every user that it does not map under one id, which may be a real user's
 * there too. */
static bool stands_for_many(uid_t user)
{
        if (user != small_file_number("/proc/sys/kernel/overflowuid", "", 65534))
                return false;

        char map[64] = "", *range = map;
        if (small_file_read(AT_FDCWD, "/proc/self/uid_map", map, sizeof(map) - 1) == -ENOENT)
                return false; /* the kernel has no user namespaces */
        (void)strtoul(range, &range, 10);
        (void)strtoul(range, &range, 10);
        return strtoul(range, NULL, 10) != UINT32_MAX;
}

/* Returns false if there is no telling who the peer is. */
static bool identify_peer(int fd, struct ucred *peer)
{
        socklen_t size = sizeof(*peer);

        return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &size) == 0 &&
               !stands_for_many(peer->uid);
}

static bool send_packet(int fd, const char *first, const char *rest)
{
        char packet[PACKET_SIZE];

        (void)snprintf(packet, sizeof(packet), "%s%s", first, rest);
        return send(fd, packet, strlen(packet), MSG_NOSIGNAL) > 0;
}

/* Returns the length, 0 at the end, or a negative errno. */
static int receive_packet(int fd, char packet[PACKET_SIZE])
{
        int length = or_errno((int)recv(fd, packet, PACKET_SIZE - 1, 0));

        packet[length > 0 ? length : 0] = '\0';
        return length;
}

int control_listen(dev_t device, status_handler *handler, migration_handler *on_migration,
                   void *context)
{
        char name[NAME_SIZE];
        size_t length = start_name(name, device);

        (void)snprintf(name + length, sizeof(name) - length, "%018.6f/%08x%08x", clock_seconds(),
                       randombytes_random(), randombytes_random());
        server.handler = handler;
        server.on_migration = on_migration;
        server.context = context;
        server.listener = open_socket(name, true);
        if (server.listener < 0)
                return server.listener;

        int err = or_errno(listen(server.listener, SOMAXCONN));
        if (err) {
                close(server.listener);
                server.listener = -1;
        }
        return err;
}

static void drop_client(size_t i)
{
        close(server.clients[i].fd);
        server.count--;
        memmove(&server.clients[i], &server.clients[i + 1],
                (server.count - i) * sizeof(server.clients[0]));
}

static bool send_report(int fd)
{
        struct daemon_report report = { .mount_namespace = mount_namespace() };
        char packet[REPORT_SIZE];

        server.handler(server.context, &report);
        const uint64_t numbers[] = { report.open_files, report.conflicts, report.errors,
                                     report.migrating, report.mount_namespace };
        const char *const texts[] = { REPLY_OK, report.volume, report.point, report.options };
        char *end = packet;
        for (size_t i = 0; i < LENGTH(texts); i++)
                end = stpcpy(end, texts[i]) + 1;
        for (size_t i = 0; i < LENGTH(numbers); i++)
                end += sprintf(end, "%" PRIu64, numbers[i]) + 1;
        return send(fd, packet, (size_t)(end - packet), MSG_NOSIGNAL) > 0;
}

static bool send_migration_report(int fd, bool wakes)
{
        struct migration_report report;
        server.on_migration(server.context, wakes, &report);
        return send(fd, &report,
                    offsetof(struct migration_report, findings) + (size_t)report.findings_length,
                    MSG_NOSIGNAL) > 0;
}

/* Returns false if the client is to be dropped. */
static bool serve_client(struct client *client)
{
        char request[PACKET_SIZE];

        int length = receive_packet(client->fd, request);
        if (length <= 0)
                return length == -EAGAIN;
        if (strcmp(request, REQUEST_STATUS) == 0)
                return send_report(client->fd);
        if (strcmp(request, REQUEST_PROGRESS) == 0 || strcmp(request, REQUEST_MIGRATE) == 0)
                return server.on_migration &&
                       send_migration_report(client->fd, strcmp(request, REQUEST_MIGRATE) == 0);
        if (strcmp(request, REQUEST_END) == 0)
                return kill(getpid(), SIGTERM) == 0;
        if (strcmp(request, REQUEST_WAIT) != 0)
                return send_packet(client->fd, REPLY_ERROR, "unknown request");
        client->waits = true;
        return true;
}

static void serve_clients(void)
{
        for (size_t i = server.count; i-- > 0;)
                if (!serve_client(&server.clients[i]))
                        drop_client(i);
}

/* A full table loses its oldest client that waits for nothing, or else its newest. */
static void add_client(int fd)
{
        if (server.count == MAX_CLIENTS) {
                size_t i = 0;
                while (i < MAX_CLIENTS - 1 && server.clients[i].waits)
                        i++;
                send_packet(server.clients[i].fd, REPLY_ERROR, "too many clients");
                drop_client(i);
        }
        server.clients[server.count++] = (struct client){ .fd = fd };
}

/* Takes only so many connections, so that a flood of them cannot keep a signal waiting. */
static void serve_up_to(int connections)
{
        for (int i = 0; i < connections; i++) {
                serve_clients();
                int fd = accept4(server.listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
                if (fd < 0) {
                        if (errno == EMFILE || errno == ENFILE)
                                poll(NULL, 0, NO_DESCRIPTOR_PAUSE_MS);
                        return;
                }
                struct ucred peer;
                if (identify_peer(fd, &peer) && (peer.uid == getuid() || peer.uid == 0))
                        add_client(fd);
                else
                        close(fd);
        }
}

int control_poll(struct pollfd *waits, size_t count, int timeout_ms)
{
        double deadline = clock_seconds() + timeout_ms / 1e3;
        struct pollfd all[CONTROL_MAX_WAITS + 1 + MAX_CLIENTS];
        int ready;

        do {
                size_t total = count;
                memcpy(all, waits, count * sizeof(*waits));
                all[total++] = (struct pollfd){ .fd = server.listener, .events = POLLIN };
                for (size_t i = 0; i < server.count; i++)
                        all[total++] = (struct pollfd){ server.clients[i].fd, POLLIN, 0 };
                poll(all, total, timeout_ms);
                serve_up_to(ACCEPTS_PER_TURN);

                ready = poll(waits, count, 0);
                if (timeout_ms > 0)
                        timeout_ms = (int)MAX((deadline - clock_seconds()) * 1e3, 0);
        } while (ready == 0 && timeout_ms != 0);
        return ready;
}

/* Connections that are already queued can still be accepted. */
void control_stop_listening(void)
{
        shutdown(server.listener, SHUT_RD);
}

void control_report_end(int err)
{
        control_stop_listening();
        server.on_migration = NULL; /* the migration's thread has gone, and its report with it */
        serve_up_to(INT_MAX);

        /* Tell every client, since one's "wait" request may not have arrived yet. */
        for (size_t i = 0; i < server.count; i++)
                send_packet(server.clients[i].fd, err ? REPLY_ERROR : REPLY_OK,
                            err ? error_text(err) : "");
}

/* Takes over the connection. */
typedef void socket_visitor(void *context, int connection, const struct daemon *daemon);

/* Connects to each listening socket whose name starts so. */
static void each_socket(const char *start, socket_visitor *visit, void *context)
{
        char name[NAME_SIZE], flags[9], line[512];

        FILE *sockets = fopen("/proc/self/net/unix", "re");
        if (!sockets)
                return;
        while (fgets(line, sizeof(line), sockets)) {
                char major_text[11], minor_text[11], time_text[19];
                struct ucred peer;
                if (sscanf(line, "%*s %*s %*s %8s %*[^@]@%95s", flags, name) != 2 ||
                    strcmp(flags, LISTENING) != 0 || !starts_with(name, start) ||
                    sscanf(name, NAME_START "%10[0-9]:%10[0-9]/%18[0-9.]", major_text, minor_text,
                           time_text) != 3)
                        continue;

                int fd = open_socket(name, false);
                if (fd >= 0 && identify_peer(fd, &peer))
                        visit(context, fd,
                              &(struct daemon){ makedev((unsigned)strtoul(major_text, NULL, 10),
                                                        (unsigned)strtoul(minor_text, NULL, 10)),
                                                peer.uid, peer.pid, strtod(time_text, NULL) });
                else if (fd >= 0)
                        close(fd);
        }
        (void)fclose(sockets);
}

/* A daemon would hang up on anyone else, which would look like its death. */
static bool may_talk_to(uid_t owner)
{
        return geteuid() == owner || geteuid() == 0;
}

struct daemon_visit {
        void (*visit)(void *context, const struct daemon *daemon);
        void *context;
};

static void visit_daemon(void *context, int connection, const struct daemon *daemon)
{
        const struct daemon_visit *visit = context;

        close(connection);
        if (may_talk_to(daemon->owner))
                visit->visit(visit->context, daemon);
}

void control_each_daemon(void (*visit)(void *context, const struct daemon *daemon), void *context)
{
        each_socket(NAME_START, visit_daemon, &(struct daemon_visit){ visit, context });
}

struct daemon_search {
        uid_t owner;
        int connection;
        struct daemon found;
};

static void keep_newest_trusted(void *context, int connection, const struct daemon *daemon)
{
        struct daemon_search *search = context;
        int unwanted = connection;

        if ((daemon->owner == search->owner || daemon->owner == 0) &&
            daemon->started > search->found.started) {
                unwanted = search->connection;
                search->connection = connection;
                search->found = *daemon;
        }
        if (unwanted >= 0)
                close(unwanted);
}

/* Returns a connection on which the request was sent, or a negative errno. */
static int send_request(const struct mount_entry *mount, const char *request, struct daemon *daemon)
{
        struct daemon_search search = { .owner = mount->owner, .connection = -ENOENT };
        char start[NAME_SIZE];

        if (!may_talk_to(mount->owner))
                return -EPERM;
        start_name(start, mount->device);
        each_socket(start, keep_newest_trusted, &search);
        if (search.connection >= 0) {
                send_packet(search.connection, request, "");
                *daemon = search.found;
        }
        return search.connection;
}

/* The packet ends with a NUL. Returns false if it is no report, or lacks a member. */
static bool parse_report(struct daemon_report *report, const char *packet, const char *end)
{
        char *const texts[] = { report->volume, report->point, report->options };
        uint64_t *const numbers[] = { &report->open_files, &report->conflicts, &report->errors,
                                      &report->migrating, &report->mount_namespace };
        const char *member = packet;

        for (size_t i = 0; i < LENGTH(texts); i++) {
                member += strlen(member) + 1;
                if (member >= end)
                        return false;
                (void)snprintf(texts[i], PATH_MAX, "%.*s", PATH_MAX - 1, member);
        }
        for (size_t i = 0; i < LENGTH(numbers); i++) {
                member += strlen(member) + 1;
                if (member >= end)
                        return false;
                *numbers[i] = strtoull(member, NULL, 10);
        }
        return strcmp(packet, REPLY_OK) == 0;
}

bool control_ask_status(const struct mount_entry *mount, struct daemon *daemon,
                        struct daemon_report *report)
{
        char packet[REPORT_SIZE + 1];

        struct pollfd reply = { send_request(mount, REQUEST_STATUS, daemon), POLLIN, 0 };
        if (reply.fd < 0)
                return false;
        poll(&reply, 1, REPORT_WAIT_MS);
        ssize_t length = recv(reply.fd, packet, REPORT_SIZE, 0);
        close(reply.fd);
        if (length <= 0)
                return false;
        packet[length] = '\0';
        return parse_report(report, packet, packet + length);
}

int control_ask_migration(const struct mount_entry *mount, bool wakes,
                          struct migration_report *report)
{
        const size_t head = offsetof(struct migration_report, findings);
        struct daemon daemon;

        struct pollfd reply = {
                send_request(mount, wakes ? REQUEST_MIGRATE : REQUEST_PROGRESS, &daemon), POLLIN, 0
        };
        if (reply.fd < 0)
                return reply.fd;
        TEMP_FAILURE_RETRY(poll(&reply, 1, REPORT_WAIT_MS));
        memset(report, 0, sizeof(*report));
        ssize_t length = or_errno(recv(reply.fd, report, sizeof(*report), 0));
        close(reply.fd);
        if (length == -EAGAIN)
                return -ETIMEDOUT;
        report->findings[FINDINGS_SIZE - 1] = '\0';
        return length >= (ssize_t)head && report->version == MIGRATION_REPORT_VERSION &&
                               report->findings_length == (size_t)length - head
                       ? 0
                       : -EPROTO;
}

int control_watch(const struct mount_entry *mount)
{
        struct daemon daemon;

        return send_request(mount, REQUEST_WAIT, &daemon);
}

void control_request_end(int connection)
{
        send_packet(connection, REQUEST_END, "");
}

bool control_await_end(int connection, unsigned seconds)
{
        struct pollfd hangup = { .fd = connection };

        return TEMP_FAILURE_RETRY(poll(&hangup, 1, (int)seconds * 1000)) > 0;
}

int control_read_report(int connection, struct error *error)
{
        char reply[PACKET_SIZE];

        /* If the daemon ended with our request unread, ECONNRESET comes before its reply. */
        if (receive_packet(connection, reply) == -ECONNRESET)
                receive_packet(connection, reply);
        if (strcmp(reply, REPLY_OK) == 0)
                return 0;
        if (starts_with(reply, REPLY_ERROR))
                return error_set(error, ERR_SYSTEM,
                                 "the daemon could not confirm its last sync: %s",
                                 reply + strlen(REPLY_ERROR));
        return error_set(error, ERR_SYSTEM, "the daemon died before it reported its last sync");
}
