/* Steering the compiler on the path that every small operation takes. */
#ifndef FR_CORE_INLINING_H
#define FR_CORE_INLINING_H

/* Inline all that the function calls, but for what is marked FR_OUT_OF_LINE. */
#define FR_INLINES_CALLS __attribute__((flatten))

/* For what is slow or rare, and would only crowd its callers. */
#define FR_OUT_OF_LINE __attribute__((noinline))

#endif
