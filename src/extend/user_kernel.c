#include "extend/user_kernel.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "algorithms/layout.h"
#include "compile/kernel.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "emit/emit.h"
#include "emit/user_text.h"
#include "host/number.h"

enum {
    USUAL_GROUP_SIZE = 256,
    USUAL_TASK_ELEMENTS = 4096,
    MOST_GROUPS = 1 << 30,
    WORK_PER_ELEMENT = 8,
    BUFFER_ARGUMENT_BYTES = 16
};

_Static_assert((int)FR_MAX_OPERANDS <= FR_ROUTINE_OPERANDS, "operands are a routine's");
_Static_assert((int)FR_MAX_ATTRIBUTES <= FR_ROUTINE_PARAMETERS, "attributes are its parameters");

typedef struct fr_user_routine {
    fr_routine routine; /* first, so that a call leads back to the rest */
    const fr_user_kernel *kernel;
    fr_kernel_variant variant;
    const fr_device *device;
    fr_kernel *compiled;
    int group_size;
    struct fr_user_routine *next;
} user_routine;

/* ---- Functions ---- */

static fr_kernel_array array_of(const fr_operand *operand, const fr_device *device)
{
    fr_dialect dialect = device->target.dialect;
    bool has_addresses =
        !device->backend->allocate || dialect == FR_DIALECT_CUDA || dialect == FR_DIALECT_HIP;
    char *handle = has_addresses || device->is_host ? operand->buffer.handle : NULL;
    return (fr_kernel_array){.data = handle ? handle + operand->buffer.offset : NULL,
                             .size = fr_operand_count(operand),
                             .shape = {operand->rank, operand->shape},
                             .dtype = operand->dtype,
                             .first = operand->buffer};
}

typedef struct function_call {
    const fr_kernel_definition *definition;
    fr_kernel_call request;
} function_call;

/* Users' functions need not be safe to call at once. */
static fr_status call_in_turn(void *context, fr_error *error)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    const function_call *call = context;
    pthread_mutex_lock(&turn);
    fr_status status = call->definition->function(&call->request, error);
    pthread_mutex_unlock(&turn);
    return status;
}

static fr_status call_function(const fr_routine_call *call, fr_error *error)
{
    const user_routine *self = (const user_routine *)call->routine;
    const fr_kernel_definition *given = &self->kernel->definition;
    fr_kernel_array operands[FR_MAX_OPERANDS];
    fr_number attributes[FR_MAX_ATTRIBUTES];
    for (int k = 0; k < call->operand_count; k++)
        operands[k] = array_of(&call->operands[k], self->device);
    for (int k = 0; k < self->kernel->signature->attribute_count; k++)
        attributes[k] = fr_number_of(self->variant.typing.of[call->operand_count + k],
                                     &(fr_scalar){{call->parameters[k], 0}});
    fr_kernel_call request = {array_of(&call->result, self->device), operands, attributes,
                              call->queue->handle, given->context};

    FR_TRY(fr_device_open(call->queue->device, error));
    fr_error cause = {0};
    fr_status status = fr_wait_unlocked(call_in_turn, &(function_call){given, request}, &cause);
    return status == FR_OK ? FR_OK
                           : fr_fail_for_user(error, status, self->routine.name, "kernel", &cause);
}

/* ---- Source ---- */

static int64_t *put_shape(int64_t *word, const fr_operand *array)
{
    *word++ = fr_operand_count(array);
    for (int axis = 0; axis < array->rank; axis++)
        *word++ = array->shape[axis];
    return word;
}

static int64_t groups_for(const user_routine *self, const fr_operand *result)
{
    int64_t elements = self->kernel->definition.group_elements;
    if (elements == 0)
        elements = self->device->target.is_gpu ? self->group_size : USUAL_TASK_ELEMENTS;
    return fr_smaller((fr_operand_count(result) - 1) / elements + 1, MOST_GROUPS);
}

static fr_status launch_compiled(const fr_routine_call *call, fr_error *error)
{
    const user_routine *self = (const user_routine *)call->routine;
    fr_buffer buffers[FR_MAX_OPERANDS + 1];
    int64_t words[1 + FR_MAX_PARAMETERS * (1 + FR_MAX_RANK)], *word = words;
    int64_t elements = fr_operand_count(&call->result);
    *word++ = groups_for(self, &call->result);
    for (int k = 0; k < call->operand_count; k++) {
        buffers[k] = call->operands[k].buffer;
        word = put_shape(word, &call->operands[k]);
        elements += fr_operand_count(&call->operands[k]);
    }
    for (int k = 0; k < self->kernel->signature->attribute_count; k++)
        *word++ = call->parameters[k];
    buffers[call->operand_count] = call->result.buffer;
    word = put_shape(word, &call->result);

    fr_launch launch = {.kernel = fr_kernel_handle(self->compiled),
                        .groups = words[0],
                        .group_size = self->group_size,
                        .buffers = buffers,
                        .buffer_count = call->operand_count + 1,
                        .words = words,
                        .word_count = (int)(word - words),
                        .work = elements * WORK_PER_ELEMENT,
                        .is_repeatable = true};
    return fr_queue_launch(call->queue, &launch, error);
}

/* What the device could refuse only at the launch. */
static fr_status check_limits(const user_routine *self, fr_error *error)
{
    const fr_signature *signature = self->kernel->signature;
    const fr_device *device = self->device;
    if (device->target.is_gpu && self->group_size > device->info.max_group_size)
        return fr_fail(error, FR_ERROR_VALUE, "%s: its groups have %d threads, but %s allows %d",
                       signature->name, self->group_size, device->filter_string,
                       device->info.max_group_size);
    int bytes = (signature->operand_count + 1) * BUFFER_ARGUMENT_BYTES +
                fr_user_kernel_argument_count(signature, &self->variant) * (int)sizeof(int64_t);
    if (bytes > device->target.max_argument_bytes)
        return fr_fail(
            error, FR_ERROR_VALUE,
            "%s: its arrays and their shapes take %d bytes of arguments, but %s allows %d",
            signature->name, bytes, device->filter_string, device->target.max_argument_bytes);
    return FR_OK;
}

static fr_status compile(user_routine *self, fr_device *device, fr_error *error)
{
    char *text = fr_user_kernel_source(self->kernel, &self->variant, device->target.dialect,
                                       self->group_size);
    if (!text)
        return fr_fail_memory(error);
    fr_source source = {.entry = FR_KERNEL_ENTRY, .text = text};
    fr_status status = fr_kernels_from_source(device, &source, 1, &self->compiled, error);
    free(text);
    if (status == FR_OK)
        return FR_OK;
    return fr_blame_user_code(self->kernel->signature, &self->variant.typing,
                              self->kernel->definition.source, error);
}

/* A size of group that the user has left open is the usual one, or the largest that fits. */
static fr_status compile_to_fit(user_routine *self, fr_device *device, fr_error *error)
{
    int chosen = device->target.is_gpu ? self->kernel->definition.group_size : 1;
    self->group_size =
        chosen ? chosen : (int)fr_smaller(USUAL_GROUP_SIZE, device->target.max_group_size);
    FR_TRY(check_limits(self, error));
    FR_TRY(compile(self, device, error));
    while (!chosen && self->group_size > fr_kernel_group_limit(self->compiled)) {
        self->group_size = (int)fr_power_of_two_down(fr_kernel_group_limit(self->compiled));
        fr_kernel_drop(self->compiled);
        FR_TRY(compile(self, device, error));
    }
    return FR_OK;
}

fr_status fr_user_routine_for(fr_user_kernel *kernel, const fr_kernel_variant *variant,
                              fr_device *device, const fr_routine **routine, fr_error *error)
{
    for (const user_routine *known = kernel->routines; known; known = known->next) {
        *routine = &known->routine;
        if (known->device == device && memcmp(&known->variant, variant, sizeof *variant) == 0)
            return FR_OK;
    }
    user_routine *made = malloc(sizeof *made);
    if (!made)
        return fr_fail_memory(error);
    bool is_source = kernel->definition.source != NULL;
    *made = (user_routine){.routine = {.name = kernel->signature->name,
                                       .run = is_source ? launch_compiled : call_function},
                           .kernel = kernel,
                           .variant = *variant,
                           .device = device};
    if (is_source && compile_to_fit(made, device, error) != FR_OK) {
        free(made);
        return error->status;
    }
    made->next = kernel->routines;
    kernel->routines = made;
    *routine = &made->routine;
    return FR_OK;
}
