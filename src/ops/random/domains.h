/* The values that a distribution's parameter may have, and checks of them. */
#ifndef FR_OPS_RANDOM_DOMAINS_H
#define FR_OPS_RANDOM_DOMAINS_H

#include "ops/random/draw.h"

typedef enum fr_domain {
    FR_DOMAIN_ANY,
    FR_DOMAIN_POSITIVE,     /* or NaN, as in NumPy */
    FR_DOMAIN_NOT_NEGATIVE, /* likewise */
    FR_DOMAIN_FINITE,       /* anything else is FR_ERROR_OVERFLOW */
    FR_DOMAIN_COUNT,
    FR_DOMAIN_WHOLE,
    FR_DOMAIN_CHANCE,
    FR_DOMAIN_SOME_CHANCE,
    FR_DOMAIN_NO_CERTAINTY,
    FR_DOMAIN_ABOVE_ONE
} fr_domain;

/* Each fails the scope unless all the elements are in the domain. `name` is for the message. */
bool fr_check_number_in(fr_scope *scope, double number, fr_domain domain, const char *name);
bool fr_check_array_in(fr_scope *scope, const fr_array *array, fr_domain domain, const char *name);
bool fr_check_variate_in(fr_draw *draw, const fr_variate *variate, fr_domain domain,
                         const char *name);

#endif
