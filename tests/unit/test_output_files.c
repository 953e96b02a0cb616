/* Replacing a file is all or nothing. */
#include "formats/safetensors.h"
#include "tests/unit/suite.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static bool replace_file(Diag *diag, const char *path, const void *bytes, size_t length) {
    FormatOutput *output = format_begin_output(diag, path);
    return output && format_write_output(diag, output, bytes, length) &&
           format_commit_output(diag, output);
}

typedef struct {
    const char *folder;
    const char *path; /* holds "old" */
    Diag diag;
} Scene;

static Scene new_scene(void) {
    Scene scene = {.diag = {.arena = test_arena}};
    scene.folder = mkdtemp(arena_strdup(test_arena, P_tmpdir "/rnnc-test-XXXXXX"));
    ck_assert_ptr_nonnull(scene.folder);
    scene.path = arena_printf(test_arena, "%s/a file", scene.folder);
    ck_assert(replace_file(&scene.diag, scene.path, "old", 3));
    return scene;
}

/* The folder can be removed only if no draft was left in it. */
static void finish_scene(const Scene *scene, const char *contents) {
    FormatFile file;
    ck_assert(format_read_file(&(Diag){.arena = test_arena}, scene->path, &file));
    ck_assert_str_eq((const char *)file.bytes, contents);
    ck_assert_int_eq(unlink(scene->path), 0);
    ck_assert_int_eq(rmdir(scene->folder), 0);
}

START_TEST(a_reader_of_the_old_file_keeps_it) {
    Scene scene = new_scene();
    int reader = open(scene.path, O_RDONLY);
    ck_assert(replace_file(&scene.diag, scene.path, "new", 3));
    char bytes[4] = {0};
    ck_assert_int_eq(read(reader, bytes, 3), 3);
    ck_assert_str_eq(bytes, "old");
    close(reader);
    finish_scene(&scene, "new");
}

START_TEST(an_abandoned_output_changes_nothing) {
    Scene scene = new_scene();
    Diag diag = {.arena = arena_create()};
    ck_assert(format_write_output(&diag, format_begin_output(&diag, scene.path), "new", 3));
    arena_destroy(diag.arena);
    finish_scene(&scene, "old");
}

START_TEST(a_failed_write_changes_nothing) {
    Scene scene = new_scene();
    Diag diag = {.arena = arena_create()};
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, usual.rlim_max});
    bool succeeded = replace_file(&diag, scene.path, "new", 3);
    setrlimit(RLIMIT_FSIZE, &usual);
    ck_assert(!succeeded && strstr(diag.message, "cannot write") && strstr(diag.message, "a file"));
    arena_destroy(diag.arena);
    finish_scene(&scene, "old");
}

START_TEST(links_and_permissions_survive) {
    Scene scene = new_scene();
    const char *link = arena_printf(test_arena, "%s/link", scene.folder);
    ck_assert(chmod(scene.path, 0600) == 0 && symlink(scene.path, link) == 0);
    ck_assert(replace_file(&scene.diag, link, "new", 3));
    struct stat status;
    ck_assert(stat(scene.path, &status) == 0 && unlink(link) == 0);
    ck_assert_int_eq(status.st_mode & 0777, 0600);
    finish_scene(&scene, "new");
}

START_TEST(safetensors_read_back_aligned) {
    Scene scene = new_scene();
    const char *path = arena_printf(test_arena, "%s/tensors", scene.folder);
    FormatTensor items[] = {{"odd \"name\"", DTYPE_U8, 1, {3}, "\1\2\3"},
                            {"empty", DTYPE_F32, 2, {0, 4}, ""},
                            {"scalar", DTYPE_F64, 0, {0}, &(double){2.5}}};
    ck_assert(format_write_safetensors(&scene.diag, path, &(FormatTensors){items, 3, 3}));
    FormatFile file;
    FormatTensors tensors = {0};
    ck_assert(format_read_file(&scene.diag, path, &file) && unlink(path) == 0);
    ck_assert(format_read_safetensors(&scene.diag, &file, &tensors));
    ck_assert_int_eq(tensors.count, COUNT_OF(items));
    for (int i = 0; i < COUNT_OF(items); i++) {
        const FormatTensor *tensor = format_find_tensor(&tensors, items[i].name);
        ck_assert_str_eq(format_describe_type(test_arena, tensor),
                         format_describe_type(test_arena, &items[i]));
        ck_assert_mem_eq(tensor->data, items[i].data, format_byte_count(tensor));
        ck_assert_uint_le((uintptr_t)tensor->data - (uintptr_t)file.bytes,
                          file.length); /* no copy */
    }
    finish_scene(&scene, "old");
}

int main(void) {
    return SUITE_RUN("output files", a_reader_of_the_old_file_keeps_it,
                     an_abandoned_output_changes_nothing, a_failed_write_changes_nothing,
                     links_and_permissions_survive, safetensors_read_back_aligned);
}
