#include "core/settings.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/lock.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

fr_settings fr_setting = {
    .fuse = 1,
    .immediate_size = 2048,
    .pending_nodes = 2048,
    .kernel_terms = 400,
    .chunk_scale = 1,
    .blocking_work = 1 << 20,
    .native = FR_NATIVE_WHEN_HOT,
    .generic = FR_GENERIC_UNTIL_HOT,
    .cache_bytes = (int64_t)1 << 30,
    .idle_bytes = INT64_MAX,
    .openmp_threads = INT64_MAX,
};

typedef struct number_setting {
    const char *name;
    const char *variable; /* in the environment, or NULL */
    int64_t *value;
    int64_t least, greatest;
} number_setting;

static const number_setting numbers[] = {
    {"fuse", "FERRULE_FUSE", &fr_setting.fuse, 0, 1},
    {"threads", "FERRULE_THREADS", &fr_setting.threads, 0, INT32_MAX},
    {"native", NULL, &fr_setting.native, FR_NATIVE_OFF, FR_NATIVE_ALWAYS},
    {"generic", "FERRULE_GENERIC", &fr_setting.generic, FR_GENERIC_OFF, FR_GENERIC_ALWAYS},
    {"immediate_size", NULL, &fr_setting.immediate_size, -1, INT64_MAX},
    {"pending_nodes", NULL, &fr_setting.pending_nodes, 1, 1 << 24},
    {"kernel_terms", NULL, &fr_setting.kernel_terms, 1, 1 << 16},
    {"chunk_scale", NULL, &fr_setting.chunk_scale, 1, 1 << 24},
    {"team_size", NULL, &fr_setting.team_size, 0, 256},
    {"blocking_work", NULL, &fr_setting.blocking_work, 0, INT64_MAX},
    {"cache_bytes", NULL, &fr_setting.cache_bytes, 0, INT64_MAX},
    {"idle_bytes", NULL, &fr_setting.idle_bytes, 0, INT64_MAX},
    {"verify", "FERRULE_VERIFY", &fr_setting.verify, 0, 1},
    {"failing_block", NULL, &fr_setting.failing_block, 0, INT64_MAX},
    {"stopping_check", NULL, &fr_setting.stopping_check, 0, INT64_MAX},
};

static fr_error environment_error;

static const char *variable(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

static void read_text(const char *name, const char **value)
{
    const char *text = variable(name);
    if (text && !(*value = strdup(text)))
        fr_fail_memory(&environment_error);
}

static void read_number(const number_setting *setting)
{
    const char *text = variable(setting->variable);
    if (!text)
        return;
    char *end;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (*end || errno || value < setting->least || value > setting->greatest)
        fr_fail(&environment_error, FR_ERROR_VALUE,
                "%s is '%s', but must be a whole number from %" PRId64 " to %" PRId64,
                setting->variable, text, setting->least, setting->greatest);
    else
        *setting->value = value;
}

/* The first of a list such as "4,2". The variable is not ours, so a bad value is no error. */
static void read_openmp_threads(void)
{
    const char *text = variable("OMP_NUM_THREADS");
    if (!text)
        return;
    char *end;
    int64_t count = strtoll(text, &end, 10);
    if (count > 0 && strchr(", ", *end))
        fr_setting.openmp_threads = count;
}

static void read_environment(void)
{
    for (int i = 0; i < FR_COUNT_OF(numbers); i++)
        if (numbers[i].variable)
            read_number(&numbers[i]);
    read_openmp_threads();
    read_text("FERRULE_DEVICE", &fr_setting.device);
    read_text("FERRULE_CACHE_DIR", &fr_setting.cache_dir);
    read_text("FERRULE_CC", &fr_setting.compiler);
    read_text("FERRULE_PLUGINS", &fr_setting.plugins);
    read_text("FERRULE_DUMP", &fr_setting.dump);
    if (fr_setting.compiler && strcmp(fr_setting.compiler, "none") == 0)
        fr_setting.native = FR_NATIVE_OFF;
}

fr_status fr_settings_load(fr_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    if (environment_error.status != FR_OK)
        return fr_fail(error, environment_error.status, "%s", environment_error.message);
    return FR_OK;
}

/* NULL, with *error filled, if there is no such setting or the environment is bad. */
static const number_setting *find_setting(const char *name, fr_error *error)
{
    if (fr_settings_load(error) != FR_OK)
        return NULL;
    for (int i = 0; name && i < FR_COUNT_OF(numbers); i++)
        if (strcmp(numbers[i].name, name) == 0)
            return &numbers[i];
    fr_fail(error, FR_ERROR_VALUE, "there is no setting '%s'; the settings are:", name ? name : "");
    for (int i = 0; i < FR_COUNT_OF(numbers); i++)
        fr_add_to_message(error, " %s", numbers[i].name);
    return NULL;
}

fr_status fr_set_setting(const char *name, int64_t value, fr_error *error)
{
    FR_REQUIRE(name, error);
    const number_setting *setting = find_setting(name, error);
    if (!setting)
        return error->status;
    if (value < setting->least || value > setting->greatest)
        return fr_fail(error, FR_ERROR_VALUE,
                       "the setting '%s' takes %" PRId64 " to %" PRId64 ", not %" PRId64, name,
                       setting->least, setting->greatest, value);
    fr_lock();
    *setting->value = value;
    fr_unlock();
    return FR_OK;
}

fr_status fr_get_setting(const char *name, int64_t *value, fr_error *error)
{
    FR_REQUIRE(value, error);
    const number_setting *setting = find_setting(name, error);
    if (!setting)
        return error->status;
    fr_lock();
    *value = *setting->value;
    fr_unlock();
    return FR_OK;
}

const char *fr_version(void)
{
    return FR_VERSION;
}
