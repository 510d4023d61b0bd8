/* Choosing the order in which einsum contracts its operands, by their labels and extents alone. */
#include "ops/products/subscripts.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SEARCHED_FULLY = 5 /* terms; they have 180 orders, and six have 2,700 */
};

/* The terms that are left. */
typedef struct network {
    const fr_equation *equation;
    int count;
    fr_label_set *sets;
} network;

typedef struct pair {
    int first, second;
} pair;

static double size_of(const network *terms, fr_label_set set)
{
    double size = 1;
    for (; set; set &= set - 1)
        size *= (double)terms->equation->extents[__builtin_ctzll(set)];
    return size;
}

/* The labels of a pair's product: those that the result or another term has. */
static fr_label_set kept_by(const network *terms, pair chosen)
{
    fr_label_set needed = terms->equation->result.set;
    for (int k = 0; k < terms->count; k++)
        needed |= k == chosen.first || k == chosen.second ? 0 : terms->sets[k];
    return (terms->sets[chosen.first] | terms->sets[chosen.second]) & needed;
}

/* A label that only one of the pair has, and that is not kept, is summed beforehand. */
static double multiplications_of(const network *terms, pair chosen)
{
    fr_label_set shared = terms->sets[chosen.first] & terms->sets[chosen.second];
    return size_of(terms, kept_by(terms, chosen) | shared);
}

/* The last term takes the place of the pair's second. */
static void contract(network *terms, pair chosen)
{
    terms->sets[chosen.first] = kept_by(terms, chosen);
    terms->sets[chosen.second] = terms->sets[--terms->count];
}

/* The fewest multiplications that finish the work, if below `limit`, and the pair to start with. */
static double search(const network *terms, double limit, pair *best)
{
    if (terms->count == 1)
        return 0;
    for (pair next = {0, 1}; next.second < terms->count; next.second++) {
        for (next.first = 0; next.first < next.second; next.first++) {
            double cost = multiplications_of(terms, next);
            if (cost >= limit)
                continue;
            fr_label_set sets[MOST_SEARCHED_FULLY];
            memcpy(sets, terms->sets, (size_t)terms->count * sizeof *sets);
            network rest = {terms->equation, terms->count, sets};
            contract(&rest, next);
            double rest_limit = limit - cost, rest_cost = search(&rest, rest_limit, &(pair){0});
            if (rest_cost < rest_limit) {
                limit = cost + rest_cost;
                *best = next;
            }
        }
    }
    return limit;
}

/* The pair whose product is smallest beside the two, of those that share a label if any do. */
static pair greediest(const network *terms)
{
    pair best = {0, 1};
    bool best_shares = false;
    double least_growth = INFINITY;
    for (pair next = {0, 1}; next.second < terms->count; next.second++) {
        for (next.first = 0; next.first < next.second; next.first++) {
            fr_label_set first = terms->sets[next.first], second = terms->sets[next.second];
            bool shares = first & second;
            double growth = size_of(terms, kept_by(terms, next)) - size_of(terms, first) -
                            size_of(terms, second);
            if (shares == best_shares ? growth < least_growth : shares) {
                best = next;
                best_shares = shares;
                least_growth = growth;
            }
        }
    }
    return best;
}

void fr_plan_contractions(const fr_equation *equation, int *path)
{
    fr_label_set sets[FR_MOST_EINSUM_OPERANDS];
    int numbers[FR_MOST_EINSUM_OPERANDS];
    for (int k = 0; k < equation->count; k++) {
        sets[k] = equation->operands[k].set;
        numbers[k] = k;
    }
    for (network terms = {equation, equation->count, sets}; terms.count > 1;) {
        pair chosen = {0, 1};
        if (terms.count > MOST_SEARCHED_FULLY)
            chosen = greediest(&terms);
        else if (terms.count > 2)
            search(&terms, INFINITY, &chosen);
        *path++ = numbers[chosen.first];
        *path++ = numbers[chosen.second];
        contract(&terms, chosen);
        numbers[chosen.second] = numbers[terms.count];
    }
}
