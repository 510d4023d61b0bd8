/* Folds of segments. The elements of a line are level 0 of a tree, and a node of each higher level
 * holds the fold of ITEMS nodes of the one below. However long a segment is, a few nodes cover it.
 * `nodes` holds the levels from 1 up, one after another, each of shape (outer, its nodes, inner).
 */

typedef struct {
    fr_index outer, length, inner;
    fr_index segments;
    fr_index level; /* the one to make, or the highest that there is */
} segment_arguments;

#define LEVEL_BITS POPCOUNT(ITEMS - 1)

LANE_FUNCTION fr_index level_start(segment_arguments given, int level)
{
    fr_index start = 0;
    for (int below = 1; below < level; below++)
        start += given.length >> (below * LEVEL_BITS);
    return start * given.outer * given.inner;
}

LANE_FUNCTION value node_value(segment_arguments given, GLOBAL const stored *source,
                               GLOBAL const stored *nodes, int level, fr_index line, fr_index node,
                               fr_index column)
{
    fr_index place = (line * (given.length >> (level * LEVEL_BITS)) + node) * given.inner + column;
    return LOAD(level == 0 ? source[place] : nodes[level_start(given, level) + place]);
}

#ifdef ENTRY_fold_nodes
ALGORITHM_KERNEL fold_nodes(BUFFER(nodes), BUFFER(source), segment_arguments given)
{
    OPEN(stored, nodes);
    OPEN(const stored, source);
    int level = (int)given.level;
    fr_index count = given.length >> (level * LEVEL_BITS);
    foreach(task, given.outer * count * given.inner)
    {
        fr_index row = task / given.inner, column = task - row * given.inner;
        fr_index line = row / count, child = (row - line * count) * ITEMS;
        value total = node_value(given, source, nodes, level - 1, line, child, column);
        for (int i = 1; i < ITEMS; i++)
            total = COMBINE(total,
                            node_value(given, source, nodes, level - 1, line, child + i, column));
        nodes[level_start(given, level) + task] = STORE(total);
    }
}
#endif

#ifdef ENTRY_fold_segments
/* Whether a node of `level` starts at `place`, and ends by `stop`. */
LANE_FUNCTION bool starts_node(fr_index place, fr_index stop, int level)
{
    fr_index span = (fr_index)1 << (level * LEVEL_BITS);
    return (place & (span - 1)) == 0 && place + span <= stop;
}

ALGORITHM_KERNEL fold_segments(BUFFER(results), BUFFER(source), BUFFER(starts), BUFFER(nodes),
                               segment_arguments given)
{
    OPEN(stored, results);
    OPEN(const stored, source);
    OPEN(const fr_index, starts);
    OPEN(const stored, nodes);
    foreach(task, given.outer * given.segments * given.inner)
    {
        fr_index row = task / given.inner, column = task - row * given.inner;
        fr_index line = row / given.segments, segment = row - line * given.segments;
        fr_index place = starts[segment];
        fr_index stop = segment + 1 < given.segments ? starts[segment + 1] : given.length;
        value total = node_value(given, source, nodes, 0, line, place++, column);
        while (place < stop) {
            int level = 0;
            while (level < given.level && starts_node(place, stop, level + 1))
                level++;
            fr_index node = place >> (level * LEVEL_BITS);
            total = COMBINE(total, node_value(given, source, nodes, level, line, node, column));
            place += (fr_index)1 << (level * LEVEL_BITS);
        }
        results[task] = STORE(total);
    }
}
#endif
