/* Seeing what ran, for how long, and which part of the program asked for it. */
#ifndef FERRULE_PROFILE_H
#define FERRULE_PROFILE_H

#include "ferrule/device.h"
#include "ferrule/explain.h"

typedef enum fr_activity {
    FR_ACTIVITY_KERNEL,   /* on the device; all the others are the host's */
    FR_ACTIVITY_COMPILE,  /* but not the CPU's compiles in the background, which delay nothing */
    FR_ACTIVITY_LAUNCH,   /* starting kernels that go on after the call */
    FR_ACTIVITY_RUN,      /* running kernels that finish in the call, as on the CPU */
    FR_ACTIVITY_WAIT,     /* for a queue or an event */
    FR_ACTIVITY_UPLOAD,   /* from the host to a device's own memory */
    FR_ACTIVITY_DOWNLOAD, /* and back, after waiting for the queue */
    FR_ACTIVITY_UNFUSED,  /* an instant: an operation ran at its call, as others see its memory */
    FR_ACTIVITY_PLAN /* finding or making kernels for pending work, and any wait for a compiler */
} fr_activity;

/* "kernel", "compile" and so on; NULL for anything else. */
FR_API const char *fr_activity_name(fr_activity activity);

/* A mark is any number by which the program knows a part of itself, such as a line. 0 is none. */
typedef struct fr_span {
    fr_activity activity;
    fr_device *device;
    int64_t thread; /* the system's number for it */
    int mark;       /* of the call in which it began */
    double start;   /* in seconds since the profile was opened */
    double seconds;
    int64_t bytes; /* that were copied; for a kernel, in use on the device as it began */

    /* For a kernel, the distinct marks of the calls that recorded its operations. For an unfused
     * operation, those of the calls that exported or imported its memory. */
    int *causes;
    int cause_count;

    /* The rest is for kernels. */
    fr_queue *queue;
    int kernel;             /* its place in the profile's `kernels` */
    double compile_seconds; /* kernels that were compiled side by side have equal shares */
    bool is_interpreted;
} fr_span;

typedef struct fr_profile {
    fr_span *spans; /* in the order in which the host was done with them */
    int64_t span_count;
    fr_explanation kernels;
    double seconds;
    int64_t still_pending; /* operations that were recorded in it, and have not run */
} fr_profile;

/* Start noting what all threads do. Fails with FR_ERROR_VALUE if a profile is open already. */
FR_API fr_status fr_profile_open(fr_error *error);

/* Put `mark` on this thread's calls from now on. Takes no lock. */
FR_API void fr_profile_mark(int mark);

/* Wait for the kernels that were started, and hand over the notes, to be freed with
 * fr_profile_free. After a failure the profile is closed too, and *profile is empty. */
FR_API fr_status fr_profile_close(fr_profile *profile, fr_error *error);

FR_API void fr_profile_free(fr_profile *profile);

/* ---- A profile added up ---- */

typedef enum fr_profile_table {
    FR_TABLE_KERNELS,   /* a row for each form, list of operations, device and set of causes */
    FR_TABLE_WAITS,     /* for each mark, and each activity that waits for a device */
    FR_TABLE_UNFUSED,   /* for each mark and set of causes */
    FR_TABLE_FALLBACKS, /* only from the notes: calls that a binding left to NumPy */
    FR_TABLE_OVERHEADS  /* for each mark: "planning" and "compiling" */
} fr_profile_table;

/* A row of a table. Its pointers are borrowed from the profile and the notes. */
typedef struct fr_total {
    fr_profile_table table;
    const char *what; /* a kernel's form, or what the time went on */
    int mark;
    int64_t times;
    double seconds;
    const fr_span *span; /* the first of a kernel or of unfused operations; otherwise NULL */

    /* The rest is for kernels. */
    const char *operations;
    int64_t interpreted_times;
    double compile_seconds;
    int64_t bytes; /* read and written */
} fr_total;

/* A line of the program. `file` and `text` may be NULL. */
typedef struct fr_line {
    const char *file;
    int number;
    const char *text;
} fr_line;

/* What only the program knows. Without it, marks are shown as numbers, which suits __LINE__. */
typedef struct fr_profile_notes {
    const fr_line *lines; /* of the marks 1, 2 and so on */
    int line_count;
    const fr_total *costs; /* to add to the last two tables; only their first five members count */
    int64_t cost_count;
} fr_profile_notes;

/* Set *totals, to be freed with free(), to the rows of one table after another, each with its
 * costliest first. `notes` may be NULL. */
FR_API fr_status fr_profile_totals(const fr_profile *profile, const fr_profile_notes *notes,
                                   fr_total **totals, int64_t *count, fr_error *error);

/* Set *text, to be freed with free(), to the first twenty rows of each of those tables. */
FR_API fr_status fr_profile_text(const fr_profile *profile, const fr_profile_notes *notes,
                                 char **text, fr_error *error);

#endif
