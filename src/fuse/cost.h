/* The cost model: whether to compute a value where it is used, or to store it. */
#ifndef FR_FUSE_COST_H
#define FR_FUSE_COST_H

#include "fuse/fusion.h"

/* On the CPU, the lanes do not run along an axis shorter than this, but along the next slower. */
enum {
    FR_MOST_INNER_TURNS = 64, /* of the short loops within the CPU's lanes */
    FR_FEWEST_LANES = 16
};

/* Set the value's `cost`, `traffic` and `forks`. Requires those of its sources. */
void fr_estimate_cost(const fr_planner *planner, fr_planned *value);

/* Whether storing the value once is cheaper than computing it for each of its terms, which are all
 * known and still open. */
bool fr_is_worth_storing(const fr_planner *planner, const fr_planned *value);

/* Whether it pays to copy what `load` reads, so that the elements lie side by side along the
 * variable `lanes`. Earlier such copies for the same kernel take `bytes`. */
bool fr_is_worth_repacking(const fr_planner *planner, const fr_term *load, int lanes,
                           int64_t bytes);

/* How many iterations a nest of loops over these variables makes. Of a variable in chunks, one
 * chunk counts. */
double fr_iterations(const fr_fusion *fusion, fr_variables variables);

#endif
