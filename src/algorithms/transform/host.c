#include "algorithms/transform/host.h"

#include "algorithms/host.h"
#include "host/isa.h"
#include "host/long_work.h"
#include "host/loops.h"

#include <string.h>

enum {
    WORK_PER_POINT = 12,
    CHUNK = 1 << 13,           /* points of a line, in a task that is not a transform */
    LARGEST_OWN_ROOM = 4 << 20 /* the bytes that one thread may keep for a line */
};

/* What is being transformed, and by how many threads. */
typedef struct job {
    const fr_transform_plan *plan;
    const fr_axis_transform *axis;
    atomic_bool *is_short_of_memory;
    char *own_block; /* of this thread, if it works alone; NULL to share the work out */
} job;

static char *scratch(const job *work, size_t bytes)
{
    char *memory = fr_thread_scratch((size_t)fr_round_up((int64_t)bytes, FR_PAGE));
    if (!memory)
        atomic_store(work->is_short_of_memory, true);
    return memory;
}

static void run_tasks(const job *work, int64_t tasks, int64_t cost, fr_task_range run,
                      void *context)
{
    if (work->own_block)
        run(context, 0, tasks, 0);
    else
        fr_share_out(tasks, cost, run, context);
}

/* ---- Sweeps ---- */

typedef struct sweep_job {
    const job *work;
    fr_sweep sweep;
} sweep_job;

static void transform_groups(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const sweep_job *task = context;
    const fr_transform_plan *plan = task->work->plan;
    char *block = task->work->own_block;
    if (!block && !(block = scratch(task->work, plan->block_bytes)))
        return;
    const fr_sweep *sweep = &task->sweep;
    const fr_transform_loops *loops = plan->key.loops;
    int most = sweep->run == sweep->source_inner ? plan->groups_at_once : 1;
    fr_pace pace = {0};
    for (int64_t group = first, done; group < end; group += done) {
        done = loops->transform_groups(sweep, group, (int)fr_smaller(most, end - group), block);
        fr_poll_at_pace(&pace, done * sweep->plan->points * loops->lanes);
    }
}

static void run_sweep(const job *work, fr_sweep sweep, int64_t runs)
{
    run_tasks(work, runs * fr_divide_up(sweep.run, work->plan->key.loops->lanes),
              WORK_PER_POINT * runs * sweep.run * sweep.plan->points, transform_groups,
              &(sweep_job){work, sweep});
}

static void transform_in_groups(const job *work)
{
    const fr_axis_transform *axis = work->axis;
    /* A few columns would leave most lanes idle, so their groups are filled from the next ones. */
    int64_t run = 2 * axis->inner >= work->plan->key.loops->lanes && axis->inner > 1 ? axis->inner
                                                                                     : axis->lines;
    run_sweep(work,
              (fr_sweep){&work->plan->first, fr_host_address(axis->source),
                         fr_host_address(axis->target), axis->inner, axis->inner, run, axis->scale},
              axis->lines / run);
}

/* `to` and `from` are different lines. */
static void four_step(const job *work, char *to, const char *from, double scale)
{
    const fr_transform_plan *plan = work->plan;
    int64_t rows = plan->first.points, columns = plan->second.points;
    run_sweep(work,
              (fr_sweep){&plan->first, from, to, columns, 1, columns, 1, plan->group_twiddles,
                         plan->lane_twiddles},
              1);
    run_sweep(work, (fr_sweep){&plan->second, to, to, rows, rows, rows, scale}, 1);
}

/* ---- Steps along a line ---- */

typedef struct line_step {
    enum {
        COPY,
        CLEAR,
        MULTIPLY,
        MULTIPLY_CONJUGATE,
        RECOMBINE,
        MIRROR
    } action;
    int64_t count;
    char *to;
    const char *from;
    const void *factors;
    int64_t size, to_stride, from_stride; /* of the elements that are copied or cleared */
    const fr_transform_plan *plan;
} line_step;

static void do_chunk(const line_step *step, int64_t first, int64_t end)
{
    const fr_transform_plan *plan = step->plan;
    const fr_transform_loops *loops = plan->key.loops;
    switch (step->action) {
    case COPY:
        fr_copy_strided(step->to + first * step->to_stride * step->size, step->to_stride,
                        step->from + first * step->from_stride * step->size, step->from_stride,
                        step->size, end - first);
        break;
    case CLEAR:
        memset(step->to + first * step->size, 0, (size_t)((end - first) * step->size));
        break;
    case MULTIPLY:
    case MULTIPLY_CONJUGATE:
        loops->multiply(step->to, step->from, step->factors, step->action == MULTIPLY_CONJUGATE,
                        first, end);
        break;
    case RECOMBINE:
        loops->recombine(step->to, step->from, plan->pair_twiddles, plan->points,
                         fr_transform_is_inverse(plan->key.kind), first, end);
        break;
    case MIRROR:
        loops->mirror(step->to, plan->points, first, end);
        break;
    }
}

static void do_chunks(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const line_step *step = context;
    for (int64_t chunk = first; chunk < end; chunk++) {
        if (chunk > 0)
            fr_poll();
        do_chunk(step, chunk * CHUNK, fr_smaller((chunk + 1) * CHUNK, step->count));
    }
}

static void along_line(const job *work, line_step step)
{
    step.plan = work->plan;
    run_tasks(work, fr_divide_up(step.count, CHUNK), 4 * step.count, do_chunks, &step);
}

static void copy(const job *work, char *to, int64_t to_stride, const char *from,
                 int64_t from_stride, int64_t size, int64_t count)
{
    along_line(work, (line_step){COPY, count, to, from, NULL, size, to_stride, from_stride});
}

static void clear(const job *work, char *to, int64_t size, int64_t count)
{
    along_line(work, (line_step){CLEAR, count, to, .size = size});
}

/* ---- A line at a time ---- */

/* Temporary lines. Those that the axis does not need are NULL. */
typedef struct line_room {
    char *in, *out;            /* contiguous and complex, where the source or the target is not */
    char *chirped, *convolved; /* Bluestein's */
    size_t bytes;
} line_room;

static bool is_odd_real(const fr_transform_plan *plan)
{
    return fr_transform_is_real(plan->key.kind) && plan->points == plan->key.length;
}

static char *take(line_room *room, char *memory, const fr_transform_plan *plan, int64_t points)
{
    size_t start = room->bytes;
    room->bytes += (size_t)fr_in_odd_lines(points * (int64_t)plan->key.loops->point_bytes);
    return memory ? memory + start : NULL;
}

/* With no memory, it only counts the bytes. */
static line_room room_in(char *memory, const fr_transform_plan *plan, const fr_axis_transform *axis)
{
    line_room room = {0};
    bool is_indirect = axis->inner > 1 || is_odd_real(plan);
    if (is_indirect || axis->is_in_place || axis->kind == FR_TRANSFORM_TO_REAL)
        room.in = take(&room, memory, plan, plan->points + 1);
    if (is_indirect)
        room.out = take(&room, memory, plan, plan->points + 1);
    if (plan->method == FR_BLUESTEIN) {
        room.chirped = take(&room, memory, plan, fr_matrix_points(plan));
        room.convolved = take(&room, memory, plan, fr_matrix_points(plan));
    }
    return room;
}

/* The second transform is of conjugates, so that it can be a forward one too. */
static void bluestein(const job *work, const line_room *room, char *to, const char *from)
{
    const fr_transform_plan *plan = work->plan;
    int64_t points = plan->points, length = fr_matrix_points(plan);
    int64_t size = (int64_t)plan->key.loops->point_bytes;
    along_line(work, (line_step){MULTIPLY, points, room->chirped, from, plan->chirp});
    clear(work, room->chirped + points * size, size, length - points);
    four_step(work, room->convolved, room->chirped, 1);
    along_line(work, (line_step){MULTIPLY_CONJUGATE, length, room->convolved, room->convolved,
                                 plan->chirp_spectrum});
    four_step(work, room->chirped, room->convolved, work->axis->scale);
    along_line(work, (line_step){MULTIPLY_CONJUGATE, points, to, room->chirped, plan->chirp});
}

/* A line of the source or the target. */
typedef struct line {
    char *start;
    int64_t count, size;
} line;

static line line_of(const job *work, fr_buffer array, bool is_signal, int64_t number)
{
    const fr_axis_transform *axis = work->axis;
    bool is_real = fr_transform_is_real(axis->kind);
    int64_t count = is_real && !is_signal ? axis->length / 2 + 1 : axis->length;
    int64_t size = (int64_t)work->plan->key.loops->point_bytes / (is_real && is_signal ? 2 : 1);
    int64_t column = number % axis->inner;
    return (line){(char *)fr_host_address(array) + ((number - column) * count + column) * size,
                  count, size};
}

/* The contiguous complex line whose transform is needed. */
static const char *read_line(const job *work, const line_room *room, line source)
{
    const fr_transform_plan *plan = work->plan;
    const fr_axis_transform *axis = work->axis;
    bool is_widened = axis->kind == FR_TRANSFORM_FROM_REAL && is_odd_real(plan);
    const char *from = source.start;
    if (is_widened)
        clear(work, room->in, 2 * source.size, source.count);
    if (room->out || axis->is_in_place) {
        copy(work, room->in, is_widened ? 2 : 1, from, axis->inner, source.size, source.count);
        from = room->in;
    }
    if (axis->kind != FR_TRANSFORM_TO_REAL)
        return from;
    along_line(work, (line_step){is_odd_real(plan) ? MIRROR : RECOMBINE, plan->points / 2 + 1,
                                 room->in, from});
    return room->in;
}

static void write_line(const job *work, line target, char *transformed)
{
    const fr_transform_plan *plan = work->plan;
    const fr_axis_transform *axis = work->axis;
    if (axis->kind == FR_TRANSFORM_FROM_REAL && is_odd_real(plan))
        memset(transformed + target.size / 2, 0, (size_t)target.size / 2);
    else if (axis->kind == FR_TRANSFORM_FROM_REAL)
        along_line(work, (line_step){RECOMBINE, plan->points / 2 + 1, transformed, transformed});
    bool is_narrowed = axis->kind == FR_TRANSFORM_TO_REAL && is_odd_real(plan);
    if (transformed != target.start)
        copy(work, target.start, axis->inner, transformed, is_narrowed ? 2 : 1, target.size,
             target.count);
}

static void transform_lines(const job *work, const line_room *room, int64_t first, int64_t end)
{
    const fr_axis_transform *axis = work->axis;
    bool is_inverse = fr_transform_is_inverse(axis->kind);
    fr_pace pace = {0};
    for (int64_t number = first; number < end; number++) {
        const char *from = read_line(work, room, line_of(work, axis->source, !is_inverse, number));
        line target = line_of(work, axis->target, is_inverse, number);
        char *to = room->out ? room->out : target.start;
        if (work->plan->method == FR_BLUESTEIN)
            bluestein(work, room, to, from);
        else
            four_step(work, to, from, axis->scale);
        write_line(work, target, to);
        fr_poll_at_pace(&pace, axis->length);
    }
}

/* A thread's scratch memory starts with its block, so the room stays put while it takes part in a
 * shared sweep. */
static char *block_and_room(const job *work, line_room *room)
{
    size_t block_bytes = work->plan->block_bytes;
    char *memory = scratch(work, block_bytes + room_in(NULL, work->plan, work->axis).bytes);
    if (memory)
        *room = room_in(memory + block_bytes, work->plan, work->axis);
    return memory;
}

static void transform_lines_alone(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    job alone = *(const job *)context;
    line_room room;
    if ((alone.own_block = block_and_room(&alone, &room)))
        transform_lines(&alone, &room, first, end);
}

static size_t workspace_bytes(const fr_transform_plan *plan, const fr_axis_transform *axis)
{
    size_t bytes = plan->method == FR_IN_GROUPS ? 0 : room_in(NULL, plan, axis).bytes;
    return bytes > LARGEST_OWN_ROOM ? bytes : 0;
}

size_t fr_host_axis_workspace(const fr_axis_transform *axis, bool is_double)
{
    enum {
        MOST_ROOM_PER_POINT = 11 * sizeof(double[2]) /* a convolution is under 4 times as long */
    };
    if (axis->length <= LARGEST_OWN_ROOM / MOST_ROOM_PER_POINT)
        return 0; /* which spares a small call the choosing */
    fr_transform_plan plan;
    fr_choose_plan(&plan, fr_plan_key_of(axis, is_double));
    return workspace_bytes(&plan, axis);
}

/* Threads share out the lines, or the work on each. The bits are the same either way. */
static void transform_line_by_line(job *work, bool is_new, char *workspace)
{
    const fr_transform_plan *plan = work->plan;
    const fr_axis_transform *axis = work->axis;
    bool is_long = workspace_bytes(plan, axis) > 0;
    line_room room;
    if (is_long)
        room = room_in(workspace, plan, axis);
    else if (!block_and_room(work, &room))
        return;
    if (is_new && plan->method == FR_BLUESTEIN) {
        int64_t length = fr_matrix_points(plan);
        copy(work, room.chirped, 1, plan->chirp_spectrum, 1, (int64_t)plan->key.loops->point_bytes,
             length);
        four_step(work, plan->chirp_spectrum, room.chirped, 1 / (double)length);
    }
    int64_t line_cost = WORK_PER_POINT * fr_matrix_points(plan);
    if (is_long || axis->lines < fr_workers_for(INT64_MAX, line_cost))
        transform_lines(work, &room, 0, axis->lines);
    else
        fr_share_out(axis->lines, 2 * line_cost * axis->lines, transform_lines_alone, work);
}

bool fr_host_transform_axis(const fr_transform_plan *plan, bool is_new,
                            const fr_axis_transform *axis, char *workspace)
{
    atomic_bool is_short_of_memory = false;
    job work = {plan, axis, &is_short_of_memory};
    if (is_new)
        fr_fill_tables(plan);
    if (plan->method == FR_IN_GROUPS)
        transform_in_groups(&work);
    else
        transform_line_by_line(&work, is_new, workspace);
    return !is_short_of_memory;
}
