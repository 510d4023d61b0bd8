/* .npy files. The Python tests compare their bytes with NumPy's.
 *
 * `test_files ROUNDS` mutates more files than the default. */
#include "arguments.h"
#include "arrays.h"
#include "core/arithmetic.h"
#include "faults.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILE_ROOM = 2 * MOST_GROWTH + 1024,
    MOST_MOVED = 7 /* by one call, as a pipe may do */
};

static int rounds = 50000;

typedef struct memory_file {
    char bytes[FILE_ROOM];
    int64_t size, position;
} memory_file;

static int64_t read_memory(void *context, void *to, int64_t count)
{
    memory_file *file = context;
    count = fr_smaller(fr_smaller(count, MOST_MOVED), file->size - file->position);
    memcpy(to, file->bytes + file->position, (size_t)count);
    file->position += count;
    return count;
}

static int64_t write_memory(void *context, const void *from, int64_t count)
{
    memory_file *file = context;
    count = fr_smaller(fr_smaller(count, MOST_MOVED), FILE_ROOM - file->size);
    memcpy(file->bytes + file->size, from, (size_t)count);
    file->size += count;
    return count;
}

static fr_array *read_from(fr_scope *s, memory_file *file, bool knows_size)
{
    int64_t size = knows_size ? file->size - file->position : -1;
    return fr_read_npy(s, &(fr_reader){read_memory, file, size}, true);
}

static memory_file file_of(int version, const char *dictionary, const void *data, size_t bytes)
{
    size_t length = strlen(dictionary), start = version == 1 ? 10 : 12;
    memory_file file = {"\x93NUMPY", (int64_t)(start + length + bytes)};
    file.bytes[6] = (char)version;
    file.bytes[8] = (char)(length % 256);
    file.bytes[9] = (char)(length / 256);
    memcpy(file.bytes + start, dictionary, length);
    memcpy(file.bytes + start + length, data, bytes);
    return file;
}

static fr_array *parsed(fr_scope *s, int version, const char *dictionary, const void *data,
                        size_t bytes)
{
    memory_file file = file_of(version, dictionary, data, bytes);
    return read_from(s, &file, true);
}

#define HEADER(descr, order, shape)                                                                \
    "{'descr': " descr ", 'fortran_order': " order ", 'shape': " shape ", }"

static void arrays_follow_each_other_in_every_dtype(void **state)
{
    fr_scope *s = *state;
    for (fr_dtype dtype = FR_INT8; dtype < FR_DTYPE_COUNT; dtype++) {
        fr_array *x = fr_astype(s, counting(s, FR_INT64, FR_SHAPE(2, 3)), dtype);
        const fr_array *arrays[] = {x, fr_matrix_transpose(s, x), fr_flip(s, x, FR_AXES(1)),
                                    fr_index(s, x, FR_SUBSCRIPTS(FR_AT(1), FR_AT(2))),
                                    fr_zeros(s, dtype, FR_SHAPE(0, 4))};
        memory_file file = {0};
        for (int i = 0; i < FR_COUNT_OF(arrays); i++)
            fr_write_array(s, &(fr_writer){write_memory, &file}, arrays[i], FR_FILE_NPY);
        for (int i = 0; i < FR_COUNT_OF(arrays); i++) {
            fr_array *y = read_from(s, &file, (dtype + i) % 2);
            assert_int_equal(fr_array_dtype(y), dtype == FR_BFLOAT16 ? FR_FLOAT32 : dtype);
            assert_true(fr_shape_equal(fr_array_shape(y), fr_array_shape(arrays[i])));
            assert_true(fr_array_is_contiguous(y, i == 1 ? FR_ORDER_F : FR_ORDER_C));
            assert_true(fr_array_is_writable(y));
            assert_elements(s, fr_all(s, fr_equal(s, y, arrays[i]), FR_ALL_AXES, 0), 1);
        }
        assert_int_equal(file.position, file.size);
    }
}

static void bare_elements_are_in_c_order(void **state)
{
    fr_scope *s = *state;
    memory_file file = {0};
    fr_array *x = fr_matrix_transpose(s, counting(s, FR_INT8, FR_SHAPE(2, 3)));
    fr_write_array(s, &(fr_writer){write_memory, &file}, x, FR_FILE_RAW);
    assert_int_equal(file.size, 6);
    assert_memory_equal(file.bytes, "\0\3\1\4\2\5", 6);
    fr_reader reader = {read_memory, &file, -1};
    assert_elements(s, fr_read_raw(s, &reader, FR_UINT8, FR_SHAPE(2, 2)), 0, 3, 1, 4);
    assert_refused(s, fr_read_raw(s, &reader, FR_UINT8, FR_SHAPE(3)), FR_ERROR_VALUE,
                   "needs 3 bytes, but only 2");
}

static void every_version_and_order_is_read(void **state)
{
    fr_scope *s = *state;
    const char *shorts = "\0\1\0\2\0\3\1\0";
    for (int version = 1; version <= 3; version++) {
        assert_elements(s, parsed(s, version, HEADER("'>i2'", "False", "(2, 2)"), shorts, 8), 1, 2,
                        3, 256);
        assert_elements(s, parsed(s, version, HEADER("'<u2'", "True", "(2, 2)"), shorts, 8), 256,
                        768, 512, 1);
    }
    fr_array *z = parsed(s, 1, HEADER("'>c8'", "False", "()"), "\x3f\x80\0\0\xc0\0\0\0", 8);
    assert_elements(s, fr_real(s, z), 1);
    assert_elements(s, fr_imag(s, z), -2);
    assert_elements(
        s, parsed(s, 1, "{\"shape\":(1L,),u'fortran_order':False,'descr':'>i8'}\n", shorts, 8),
        0x0001000200030100);

    memory_file file = file_of(1, HEADER("'>i2'", "False", "(1,)"), shorts, 2);
    assert_refused(s, fr_read_npy(s, &(fr_reader){read_memory, &file, -1}, false), FR_ERROR_TYPE,
                   "order of bytes");
}

static void a_bad_header_is_named(void **state)
{
    fr_scope *s = *state;
    static const struct {
        const char *dictionary;
        fr_status status;
        const char *words;
    } cases[] = {
        {"", FR_ERROR_VALUE, "expected a dictionary"},
        {"{'descr': '<f8', 'shape': ()}", FR_ERROR_VALUE, "lacks the key 'fortran_order'"},
        {"{'size': 1}", FR_ERROR_VALUE, "unknown key 'size'"},
        {"{'descr", FR_ERROR_VALUE, "a string's end"},
        {HEADER("'<f8'", "0", "()"), FR_ERROR_VALUE, "True or False"},
        {HEADER("'<f8'", "False", "(-1,)"), FR_ERROR_VALUE, "an extent of 0 or more"},
        {HEADER("'<f8'", "False", "(1)"), FR_ERROR_VALUE, "a comma"},
        {HEADER("'<f8'", "False", "()") "x", FR_ERROR_VALUE, "its end"},
        {HEADER("'<f8'", "False", "(99999999999999999999,)"), FR_ERROR_VALUE, "beyond int64"},
        {HEADER("'<f8'", "False", "(4294967296, 4294967296)"), FR_ERROR_VALUE, "too big"},
        {HEADER("'<f8'", "False", "(4611686018427387904,)"), FR_ERROR_VALUE, "too big"},
        {HEADER("'|O'", "False", "()"), FR_ERROR_TYPE, "the dtype '|O'"},
        {HEADER("[('a', '<f8')]", "False", "()"), FR_ERROR_TYPE, "records"},
    };
    for (int i = 0; i < FR_COUNT_OF(cases); i++)
        assert_refused(s, parsed(s, 1, cases[i].dictionary, "12345678", 8), cases[i].status,
                       cases[i].words);
    assert_refused(s, parsed(s, 4, "{}", "", 0), FR_ERROR_VALUE, "version is 4.0");
    assert_refused(s, read_from(s, &(memory_file){"PK\3\4", 20}, true), FR_ERROR_VALUE, ".npz");
}

static void a_file_cut_anywhere_is_refused(void **state)
{
    fr_scope *s = *state;
    memory_file file = file_of(2, HEADER("'<i4'", "False", "(2,)"), "12345678", 8);
    while (file.size-- > 0) {
        for (int knows_size = 0; knows_size < 2; knows_size++) {
            file.position = 0;
            assert_refused(s, read_from(s, &file, knows_size), FR_ERROR_VALUE, "cut short");
        }
    }
}

/* Any allocation of what they claim would fail, and that error would be of memory. */
static void a_lying_header_takes_no_memory(void **state)
{
    fr_scope *s = *state;
    for (int knows_size = 0; knows_size < 2; knows_size++) {
        memory_file file =
            file_of(1, HEADER("'<f8'", "False", "(1000000000, 30000)"), "12345678", 8);
        assert_refused(s, read_from(s, &file, knows_size), FR_ERROR_VALUE,
                       "needs 240000000000000 bytes, but only 8");
        file = file_of(2, "{}", "", 0);
        memset(file.bytes + 8, 0xFF, 4);
        assert_refused(s, read_from(s, &file, knows_size), FR_ERROR_VALUE, "4294967295 bytes");
    }
}

/* Half the changes are to the dictionary's text, and so leave its length right. */
static memory_file mutated_file(void)
{
    static const char *const dictionaries[] = {HEADER("'<f8'", "False", "(2, 3)"),
                                               HEADER("'>c8'", "True", "(1, 2, 3)"),
                                               HEADER("'|b1'", "False", "(48,)"),
                                               HEADER("'>i2'", "True", "()"),
                                               HEADER("'<u4'", "True", "(0, 9223372036854775807)"),
                                               HEADER("[('a', '<f8')]", "False", "(6,)")};
    char dictionary[FILE_ROOM], data[48] = {1, 0, 1};
    snprintf(dictionary, sizeof dictionary, "%s",
             dictionaries[draw_below(FR_COUNT_OF(dictionaries))]);
    for (int edits = draw_below(3); edits > 0; edits--)
        garble(dictionary);
    memory_file file = file_of(1 + draw_below(3), dictionary, data, sizeof data);
    for (int edits = draw_below(3); edits > 0; edits--)
        file.bytes[draw_below((int)file.size)] =
            draw_below(2) ? (char)draw_below(256) : "0123456789,()'"[draw_below(14)];
    file.size -= draw_below(8) == 0 ? draw_below((int)file.size) : 0;
    return file;
}

static void mutated_files_are_read_or_refused(void **state)
{
    fr_device *device = fr_queue_device(fr_scope_queue(*state));
    fr_device_reset_peak_memory(device);
    int loaded = 0;
    for (int round = 0; round < rounds; round++) {
        memory_file file = mutated_file(), again = file;
        fr_scope *s = fr_scope_open(NULL), *unsized = fr_scope_open(NULL);
        fr_array *x = read_from(s, &file, true), *y = read_from(unsized, &again, false);
        fr_status status = fr_scope_status(s);
        assert_int_equal(status, fr_scope_status(unsized));
        assert_true(x ? status == FR_OK : status == FR_ERROR_VALUE || status == FR_ERROR_TYPE);
        for (const char *letter = fr_scope_error(s); *letter; letter++)
            assert_in_range(*letter, ' ', '~');
        if (x) {
            char first[FILE_ROOM] = {0}, second[FILE_ROOM] = {0};
            assert_int_equal(fr_to_host(s, x, first, (size_t)file.size), FR_OK);
            assert_int_equal(fr_to_host(unsized, y, second, (size_t)file.size), FR_OK);
            assert_memory_equal(first, second, (size_t)file.size);
            loaded++;
        }
        fr_scope_close(s);
        fr_scope_close(unsized);
    }
    assert_in_range(loaded, rounds / 20, rounds / 2);
    assert_in_range(fr_device_memory_usage(device).peak_bytes, 1, 8 * FILE_ROOM);
    assert_false(has_leaked());
}

/* ---- Named files, in a folder of their own ---- */

static size_t files_here(void)
{
    glob_t found;
    size_t count = glob("*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void saving_again_keeps_permissions_and_links(void **state)
{
    fr_scope *s = *state;
    struct stat facts;
    fr_save(s, "a.npy", VECTOR(s, 1, 2, 3));
    assert_elements(s, fr_load(s, "a.npy"), 1, 2, 3);
    assert_int_equal(chmod("a.npy", 0640) | symlink("a.npy", "soft.npy"), 0);
    fr_save(s, "soft.npy", VECTOR(s, 4));
    assert_elements(s, fr_load(s, "a.npy"), 4);
    assert_int_equal(stat("a.npy", &facts) | link("a.npy", "hard.npy"), 0);
    assert_int_equal(facts.st_mode & 0777, 0640);
    fr_save(s, "hard.npy", VECTOR(s, 5, 6));
    assert_elements(s, fr_load(s, "a.npy"), 5, 6);
    assert_int_equal(files_here(), 3);
    assert_int_equal(unlink("a.npy") | unlink("soft.npy") | unlink("hard.npy"), 0);
}

static void a_failed_save_loses_nothing(void **state)
{
    fr_scope *s = *state;
    fr_array *large = counting(s, FR_INT64, FR_SHAPE(1000));
    fr_sync(s, NULL, 0);
    fr_save(s, "old.npy", VECTOR(s, 7));
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1024, usual.rlim_max});
    fr_scope *other = fr_scope_open(NULL);
    fr_save(other, "new.npy", large);
    fr_save(s, "old.npy", large);
    int cause = errno;
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(cause, EFBIG);
    assert_refused(s, 0, FR_ERROR_FILE, "it is as it was (old.npy)");
    assert_refused(other, 0, FR_ERROR_FILE, "cannot write the file");
    fr_scope_close(other);
    assert_elements(s, fr_load(s, "old.npy"), 7);
    assert_int_equal(files_here(), 1);
    assert_int_equal(unlink("old.npy"), 0);
}

static void a_file_that_cannot_be_used_is_named(void **state)
{
    fr_scope *s = *state;
    assert_refused(s, fr_load(s, "absent.npy"), FR_ERROR_FILE,
                   "No such file or directory (absent.npy)");
    assert_refused(s, fr_load(s, "."), FR_ERROR_FILE, "Is a directory");
    assert_refused(s, fr_save(s, "absent/a.npy", VECTOR(s, 1)), FR_ERROR_FILE, "(absent/a.npy)");
    assert_refused(s, fr_save(s, "a.npy", NULL), FR_ERROR_VALUE, "NULL");
    assert_int_equal(files_here(), 0);
}

int main(int count, char **words)
{
    char folder[] = "test_files.XXXXXX";
    if (count > 1)
        rounds = atoi(words[1]);
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(arrays_follow_each_other_in_every_dtype),
        SCOPED_TEST(bare_elements_are_in_c_order),
        SCOPED_TEST(every_version_and_order_is_read),
        SCOPED_TEST(a_bad_header_is_named),
        SCOPED_TEST(a_file_cut_anywhere_is_refused),
        SCOPED_TEST(a_lying_header_takes_no_memory),
        SCOPED_TEST(mutated_files_are_read_or_refused),
        SCOPED_TEST(saving_again_keeps_permissions_and_links),
        SCOPED_TEST(a_failed_save_loses_nothing),
        SCOPED_TEST(a_file_that_cannot_be_used_is_named),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures || chdir("..") != 0 || rmdir(folder) != 0;
}
