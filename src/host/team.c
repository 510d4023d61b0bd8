#include "host/team.h"

#include "core/futex.h"
#include "core/interruption.h"

#include <sched.h>

enum {
    SPINS_PER_YIELD = 256
};

void fr_team_start(fr_team_member *members, int count)
{
    for (int k = 0; k < count; k++)
        members[k] = (fr_team_member){.statement = 1, .number = k, .team_size = count};
}

static bool begin(fr_team_member *share, int64_t statement)
{
    int64_t last = statement - 1;
    return atomic_load_explicit(&share->begun, memory_order_relaxed) == last &&
           atomic_compare_exchange_strong(&share->begun, &last, statement);
}

/* Yielding lets the awaited thread run when the two share a core. */
static void await(fr_team_member *share, int64_t statement)
{
    for (unsigned spins = 1; atomic_load_explicit(&share->done, memory_order_acquire) < statement;
         spins++) {
        fr_relax();
        if (spins % SPINS_PER_YIELD == 0) {
            fr_poll();
            sched_yield();
        }
    }
}

uint64_t fr_team_next_share(int64_t address)
{
    fr_team_member *self = (fr_team_member *)address, *team = self - self->number;
    if (self->held)
        atomic_store_explicit(&self->held->done, self->statement, memory_order_release);
    while (self->shares_tried < self->team_size) {
        self->held = &team[(self->number + self->shares_tried++) % self->team_size];
        if (begin(self->held, self->statement))
            return (uint64_t)(self->held - team);
    }
    for (int k = 0; k < self->team_size; k++)
        await(&team[k], self->statement);
    self->statement++;
    self->shares_tried = 0;
    self->held = NULL;
    return (uint64_t)self->team_size;
}
