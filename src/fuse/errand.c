#include "fuse/errand.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

struct errand {
        int connection;
        bool (*task)(const void *argument);
        const void *argument;
        bool result;
        sem_t done;
};

static void *run(void *context)
{
        struct errand *errand = context;
        errand->result = unshare(CLONE_FILES) == 0 && syscall(SYS_close, errand->connection) == 0 &&
                         errand->task(errand->argument);
        sem_post(&errand->done);
        return NULL;
}

bool run_errand(int connection, bool (*task)(const void *argument), const void *argument)
{
        struct errand errand = { .connection = connection, .task = task, .argument = argument };
        sem_init(&errand.done, 0, 0);

        pthread_t thread;
        if (pthread_create(&thread, NULL, run, &errand) == 0) {
                pthread_detach(thread);
                while (sem_wait(&errand.done) < 0)
                        ;
        }
        sem_destroy(&errand.done);
        return errand.result;
}
