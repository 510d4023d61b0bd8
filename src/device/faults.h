/* How the failure of an item of a user's kernel reaches the program.
 *
 * The first item to fail fills in a record. On the CPU each launch has its own. Any other device
 * has one, which is looked at only after launches that can fail, when the program next waits for
 * the device anyway. */
#ifndef FR_DEVICE_FAULTS_H
#define FR_DEVICE_FAULTS_H

#include "core/list.h"
#include "device/device.h"

/* A place in a kernel where an item can fail. */
typedef struct fr_fault_site {
    fr_status status;
    int axis; /* of a bad index, which the message then tells of; otherwise negative */
    char *text;
} fr_fault_site;

/* A kernel's sites, by number. */
typedef struct fr_fault_sites {
    int64_t holds;
    FR_LIST(fr_fault_site) list;
} fr_fault_sites;

void fr_fault_sites_drop(fr_fault_sites *sites);

/* What FAULT in emit/kernels/instructions.h writes to. Starts as all zeros. */
typedef struct fr_fault {
    _Alignas(16) int64_t is_taken;
    int64_t site, index, extent;
    int64_t padding[4]; /* so that an element of any dtype can be read from it */
} fr_fault;

/* Fail as the record says, if it is taken. */
fr_status fr_describe_fault(const fr_fault_sites *sites, const fr_fault *found, fr_error *error);

/* The record of the queue's device. */
fr_status fr_fault_record(fr_queue *queue, fr_buffer *record, fr_error *error);

/* Call after that, before a launch that can fail at these sites. It adds *tag to their numbers. */
fr_status fr_expect_faults(fr_device *device, fr_fault_sites *sites, int64_t *tag, fr_error *error);

/* If launches that can fail have started on the queue's device, wait for them, and fail as the
 * first item did. Each fault is reported once. */
fr_status fr_report_fault(fr_queue *queue, fr_error *error);

#endif
