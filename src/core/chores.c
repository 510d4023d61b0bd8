#include "core/chores.h"

#include "core/lock.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>

enum {
    STACK_BYTES = 8 << 20
};

enum {
    STOPPED,
    RUNNING,
    WANTED /* and running */
};

bool fr_start_thread(void *(*run)(void *context), void *context)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool has_started = pthread_create(&thread, &attributes, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return has_started;
}

static void *repeat(void *context)
{
    fr_chore *chore = context;
    unsigned unwanted;
    do {
        chore->state = unwanted = RUNNING;
        poll(NULL, 0, chore->milliseconds);
    } while (chore->run() || !atomic_compare_exchange_strong(&chore->state, &unwanted, STOPPED));
    return NULL;
}

void fr_want_chore(fr_chore *chore)
{
    bool is_inherited = chore->fork_count != fr_fork_count;
    chore->fork_count = fr_fork_count;
    if (!is_inherited && chore->state == WANTED)
        return;
    if ((atomic_exchange(&chore->state, WANTED) == STOPPED || is_inherited) &&
        !fr_start_thread(repeat, chore))
        chore->state = STOPPED;
}
