/* How an online migration leaves room for programs. */
#include "tree/migrate/online_state.h"

#include "store/gate.h"
#include "util/clock.h"

#include <sys/param.h>
#include <unistd.h>

/* Programs count as being at work for this long after a request. */
#define BUSY_SECONDS 0.2

/* While they are, the migration rests this many times as long as it has worked. */
#define REST_SHARE 3
#define SHORTEST_SPELL_SECONDS 0.002
#define LONGEST_REST_SECONDS 0.25

/* A stop is noticed within this time. */
#define NAP_SECONDS 0.05

bool online_is_busy(struct online *o)
{
        unsigned requests = gate_entries(o->m.rekey.store);
        double now = clock_seconds();
        if (requests != o->requests)
                o->busy_until = now + BUSY_SECONDS;
        o->requests = requests;
        return now < o->busy_until;
}

/* Time that was not used is not saved up for more than a second. */
static double time_due_by_rate(struct online *o, double now)
{
        uint64_t done = o->m.rekey.reporter->bytes_done;
        double due = o->rate_kib && done >= o->paced_from
                             ? o->paced_since + (double)(done - o->paced_from) / 1024 / o->rate_kib
                             : 0;
        if (due < now - 1) {
                o->paced_since = now;
                o->paced_from = done;
        }
        return due;
}

void online_rest(struct online *o)
{
        double now = clock_seconds(), worked = now - o->rested_at, until = time_due_by_rate(o, now);
        if (worked < SHORTEST_SPELL_SECONDS && until < now)
                return;
        if (online_is_busy(o))
                until = MAX(until, now + MIN(worked * REST_SHARE, LONGEST_REST_SECONDS));
        while (now < until && !o->m.rekey.reporter->stop) {
                usleep((useconds_t)(MIN(until - now, NAP_SECONDS) * 1e6));
                migrator_keep_in_touch(&o->m);
                now = clock_seconds();
        }
        o->rested_at = now;
        migrator_keep_in_touch(&o->m);
}

void online_hurry(struct online *o, uint64_t bytes)
{
        o->paced_from += bytes;
        o->rested_at = clock_seconds();
        migrator_keep_in_touch(&o->m);
}
