/* Whether the one item of a launch runs on one thread, or on a team of them, which share the turns
 * of its fr_code_for_each loops. ir/passes/team.c makes the code of a GPU's team, and frame.c that
 * of a CPU's, whose threads meet in host/team.c. */
#ifndef FR_EXTEND_CODE_TEAM_H
#define FR_EXTEND_CODE_TEAM_H

#include "extend/code/code.h"
#include "ir/intervals.h"

typedef struct fr_team {
    int64_t groups; /* on a CPU, threads; 0 if one thread alone is quicker */
    int group_size;
    double statement_work; /* a thread's, in the mean over the regions that a forecast tells of */
} fr_team;

fr_team fr_choose_team(const fr_code *code, const fr_intervals *intervals, const fr_device *device);

/* Whether a team has one copy of a private array, and not one for each thread. */
bool fr_team_shares(const fr_code *code, const fr_code_memory *memory);

#endif
