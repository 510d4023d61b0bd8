#include "core/hooks.h"

fr_hooks fr_embedder;

void fr_set_hooks(const fr_hooks *hooks)
{
    fr_embedder = hooks ? *hooks : (fr_hooks){0};
}
