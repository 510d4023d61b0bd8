/* Threads that run the same code, and share out the turns of each of its statements.
 *
 * A statement is cut into a share for each member. A member takes its own, and then any that nobody
 * has begun, so one that starts late or not at all delays nothing: it finds the work done. */
#ifndef FR_HOST_TEAM_H
#define FR_HOST_TEAM_H

#include "host/isa.h"

#include <stdalign.h>
#include <stdatomic.h>

typedef struct fr_team_member {
    /* The last statements, counting from 1, whose share of this number is begun, and is done. */
    alignas(FR_CACHE_LINE) _Atomic int64_t begun, done;

    /* Only the member itself uses these. */
    alignas(FR_CACHE_LINE) int64_t statement;
    int number, team_size;
    int shares_tried;
    struct fr_team_member *held; /* whose share it is working on, or NULL */
} fr_team_member;

void fr_team_start(fr_team_member *members, int count);

/* For the member at this address, which has finished its last share: the number of its next share
 * of the statement at hand. When none is left, waits until all are done, goes on to the next
 * statement, and gives the team's size. It polls while it waits. */
uint64_t fr_team_next_share(int64_t address);

#endif
