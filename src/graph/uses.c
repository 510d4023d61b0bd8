#include "graph/uses.h"

struct fr_uses fr_uses;

static bool hold_versions(const fr_suspension *call)
{
    if (fr_uses.is_incomplete)
        return false;
    for (; fr_uses.first_own < fr_uses.list.count; fr_uses.first_own++) {
        fr_use *use = &fr_uses.list.items[fr_uses.first_own];
        use->call = call;
        if (use->storage && !use->held)
            fr_node_hold(use->held = use->storage->version);
    }
    fr_uses.holds_versions = false;
    return true;
}

/* Move the call's uses to the end of the list, and release the versions that are still the latest,
 * so that the call itself can update those in place. */
static void take_uses_back(const fr_suspension *call)
{
    fr_use *uses = fr_uses.list.items;
    for (int64_t i = fr_uses.first_own - 1; i >= 0; i--) {
        if (uses[i].call != call)
            continue;
        fr_use own = uses[i];
        uses[i] = uses[--fr_uses.first_own];
        if (own.storage)
            own.storage->use = fr_uses.first_own;
        if (own.storage && own.held == own.storage->version) {
            fr_node_release(own.held);
            own.held = NULL;
        }
        fr_uses.holds_versions |= own.held != NULL;
        uses[fr_uses.first_own] = own;
    }
}

__attribute__((constructor)) static void watch_suspensions(void)
{
    fr_around_suspension = (struct fr_suspension_hooks){hold_versions, take_uses_back};
}

bool fr_is_used_by_other_call(const fr_node *node)
{
    for (int64_t i = 0; i < fr_uses.first_own; i++)
        if (fr_uses.list.items[i].held == node)
            return true;
    return false;
}

void fr_release_used_versions(void)
{
    for (int64_t i = fr_uses.first_own; i < fr_uses.list.count; i++)
        if (fr_uses.list.items[i].held)
            fr_node_release(fr_uses.list.items[i].held);
    fr_uses.holds_versions = false;
}
