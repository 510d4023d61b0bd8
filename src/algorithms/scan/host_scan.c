/* Scans on the host. A line is cut into chunks, and those into blocks. Each result is
 *
 *     op(the last result of the chunk before, op(the same of the block before, the block's own
 * scan))
 *
 * so rounding errors stay small, and a sum of positive numbers never steps down. Chunks are first
 * scanned on their own, side by side. */
#include "algorithms/chains.h"
#include "algorithms/host.h"
#include "algorithms/layout.h"
#include "algorithms/scan/scan.h"
#include "core/arithmetic.h"
#include "host/loops.h"

#include <string.h>

enum {
    BLOCK = 256,
    CHUNK = 1 << 16,
    STRIP_BYTES = 2048, /* of each row that one task takes */
    WIDE = 16           /* columns that are worth a vector loop for each row */
};

typedef struct scanning {
    fr_lines lines;
    int64_t size, row_bytes;
    fr_op op;
    fr_loop loop;
    const fr_chain_loops *chains; /* NULL to go a row at a time */
    int64_t block_length, chunk_length, chunks;
    int64_t strip_width, strips;
    char *result;
    const char *source;
} scanning;

/* Some columns of some rows. */
typedef struct patch {
    int64_t offset; /* in bytes */
    int64_t rows, width;
} patch;

static void combine(const scanning *job, void *out, const void *a, const void *b, int64_t count)
{
    job->loop(out, (const void *[]){a, b}, 0, count);
}

static void scan_by_rows(const scanning *job, patch block, bool has_carry, fr_pace *pace)
{
    _Alignas(64) char running[STRIP_BYTES];
    char *out = job->result + block.offset;
    const char *in = job->source + block.offset;
    const char *carry = has_carry ? out - job->row_bytes : NULL;
    memmove(has_carry ? running : out, in, (size_t)(block.width * job->size));
    if (has_carry)
        combine(job, out, carry, running, block.width);
    for (int64_t row = 1; row < block.rows; row++) {
        fr_poll_at_pace(pace, block.width);
        in += job->row_bytes;
        out += job->row_bytes;
        if (has_carry) {
            combine(job, running, running, in, block.width);
            combine(job, out, carry, running, block.width);
        } else {
            combine(job, out, out - job->row_bytes, in, block.width);
        }
    }
}

/* A call of the loop costs the same for one element as for a vector, so the carry is added to all
 * of the block in one. */
static void scan_one_line(const scanning *job, patch block, bool has_carry, fr_pace *pace)
{
    char *out = job->result + block.offset;
    scan_by_rows(job, block, false, pace);
    if (has_carry)
        job->loop(out, (const void *[]){out - job->size, out}, 1, block.rows);
}

static void scan_by_columns(const scanning *job, patch block, bool has_carry)
{
    for (int64_t column = 0; column < block.width; column++) {
        int64_t offset = block.offset + column * job->size;
        job->chains->scan(job->op, job->result + offset, job->source + offset, job->lines.inner,
                          block.rows, has_carry ? job->result + offset - job->row_bytes : NULL);
    }
}

static patch patch_of(const scanning *job, int64_t outer, int64_t chunk, int64_t strip)
{
    int64_t row = chunk * job->chunk_length, column = strip * job->strip_width;
    return (patch){.offset =
                       (outer * job->lines.length + row) * job->row_bytes + column * job->size,
                   .rows = fr_smaller(job->chunk_length, job->lines.length - row),
                   .width = fr_smaller(job->strip_width, job->lines.inner - column)};
}

static void scan_chunk(const scanning *job, patch chunk, fr_pace *pace)
{
    for (int64_t row = 0; row < chunk.rows; row += job->block_length) {
        patch block = {chunk.offset + row * job->row_bytes,
                       fr_smaller(job->block_length, chunk.rows - row), chunk.width};
        fr_poll_at_pace(pace, block.rows * block.width);
        if (job->chains)
            scan_by_columns(job, block, row > 0);
        else if (job->lines.inner == 1)
            scan_one_line(job, block, row > 0, pace);
        else
            scan_by_rows(job, block, row > 0, pace);
    }
}

/* Tasks go through the shape (outer, chunks, strips). */
static void scan_chunks(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const scanning *job = context;
    int64_t strip = first % job->strips, chunk = first / job->strips % job->chunks;
    int64_t outer = first / job->strips / job->chunks;
    fr_pace pace = {0};
    for (int64_t task = first; task < end; task++) {
        scan_chunk(job, patch_of(job, outer, chunk, strip), &pace);
        if (++strip < job->strips)
            continue;
        strip = 0;
        if (++chunk == job->chunks) {
            chunk = 0;
            outer++;
        }
    }
}

/* Finish the last row of every chunk, which the rest of the next chunk then needs. */
static void carry_to_last_rows(const scanning *job)
{
    for (int64_t outer = 0; outer < job->lines.outer; outer++) {
        for (int64_t index = 1; index < job->chunks; index++) {
            patch chunk = patch_of(job, outer, index, 0);
            char *carry = job->result + chunk.offset - job->row_bytes;
            char *last = carry + chunk.rows * job->row_bytes;
            combine(job, last, carry, last, job->lines.inner);
        }
    }
}

/* Tasks go through the shape (outer, chunks - 1). */
static void carry_to_other_rows(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const scanning *job = context;
    _Alignas(64) char copies[STRIP_BYTES];
    int64_t rows_at_once = fr_larger(STRIP_BYTES / job->row_bytes, 1);
    fr_pace pace = {0};
    for (int64_t task = first; task < end; task++) {
        patch chunk = patch_of(job, task / (job->chunks - 1), task % (job->chunks - 1) + 1, 0);
        char *rows = job->result + chunk.offset;
        const char *carry = rows - job->row_bytes;
        if (rows_at_once > 1) {
            for (int64_t i = 0; i < rows_at_once; i++)
                memcpy(copies + i * job->row_bytes, carry, (size_t)job->row_bytes);
            carry = copies;
        }
        for (int64_t row = 0; row < chunk.rows - 1; row += rows_at_once) {
            char *out = rows + row * job->row_bytes;
            int64_t count = fr_smaller(rows_at_once, chunk.rows - 1 - row) * job->lines.inner;
            fr_poll_at_pace(&pace, count);
            combine(job, out, carry, out, count);
        }
    }
}

void fr_host_scan(const fr_routine_call *call)
{
    fr_op op = (fr_op)call->parameters[FR_SCAN_OP];
    fr_dtype dtype = call->result.dtype;
    fr_lines lines = fr_lines_along(&call->result, call->parameters[FR_SCAN_AXIS]);
    int64_t count = fr_operand_count(&call->result), work = count * (lines.inner < WIDE ? 8 : 3);
    /* Integers come out the same in any grouping, so they are cut only to give threads a share. */
    bool regroups = fr_op_regroups(op, dtype) && (fr_dtype_kind(dtype) >= FR_KIND_FLOAT ||
                                                  fr_workers_for(count, work) > 2 * lines.outer);
    scanning job = {.lines = lines,
                    .size = (int64_t)fr_dtype_size(dtype),
                    .op = op,
                    .loop = fr_op_loop(op, dtype),
                    .chains = lines.inner < WIDE ? fr_chain_loops_for(op, dtype) : NULL,
                    .block_length = regroups ? BLOCK : lines.length,
                    .chunk_length = regroups ? CHUNK : lines.length,
                    .result = fr_host_address(call->result.buffer),
                    .source = fr_host_address(call->operands[0].buffer)};
    job.row_bytes = lines.inner * job.size;
    job.chunks = fr_divide_up(lines.length, job.chunk_length);
    job.strip_width = STRIP_BYTES / job.size;
    job.strips = fr_divide_up(lines.inner, job.strip_width);

    fr_share_out(lines.outer * job.chunks * job.strips, work, scan_chunks, &job);
    if (job.chunks > 1) {
        carry_to_last_rows(&job);
        fr_share_out(lines.outer * (job.chunks - 1), count * 2, carry_to_other_rows, &job);
    }
}
