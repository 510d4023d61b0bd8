#include "core/counters.h"

#include "core/lock.h"

fr_counters fr_counted;
int64_t fr_interpreted_launches;

fr_counters fr_get_counters(void)
{
    fr_lock();
    fr_counters counters = fr_counted;
    fr_unlock();
    return counters;
}
