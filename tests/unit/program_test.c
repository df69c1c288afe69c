#include "bindings/system/program.h"
#include "tests/unit/suite.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(a_program_gets_its_arguments_unchanged_and_both_streams_are_captured) {
    char *arguments[] = {"sh", "-c", "echo \"$0\"; echo err >&2; cat; exit 3", "it's $HOME", NULL};
    char *printed = NULL;
    int ending = 0;
    CU_ASSERT_EQUAL_FATAL(program_capture(arguments, &printed, &(size_t){0}, &ending), 0);
    CU_ASSERT_STRING_EQUAL(printed, "it's $HOME\nerr\n");
    CU_ASSERT_EQUAL(WEXITSTATUS(ending), 3);
    free(printed);
}

TEST(a_missing_program_is_an_error) {
    char *printed = NULL, *arguments[] = {"/no/such/program", NULL};
    CU_ASSERT_EQUAL(program_capture(arguments, &printed, &(size_t){0}, &(int){0}), ENOENT);
    CU_ASSERT_PTR_NULL(printed);
}

/* Its descriptor 3 must be this process's stdout, although its own stdout is replaced first. */
TEST(descriptors_may_trade_numbers) {
    int ends[2];
    CU_ASSERT_EQUAL_FATAL(pipe(ends), 0);
    char *script = "[ /proc/self/fd/3 -ef /proc/$PPID/fd/1 ] && printf %s \"$WORD\"";
    Invocation program = {.path = "/bin/sh",
                          .arguments = (char *[]){"sh", "-c", script, NULL},
                          .environment = (char *[]){"WORD=same", NULL},
                          .descriptors = {PROGRAM_DEV_NULL, ends[1], STDERR_FILENO, STDOUT_FILENO},
                          .descriptor_count = 4,
                          .leads_group = true};
    pid_t pid = 0;
    CU_ASSERT_EQUAL_FATAL(program_start(&program, &pid), 0);
    close(ends[1]);
    char printed[8] = "";
    CU_ASSERT_EQUAL(read(ends[0], printed, sizeof printed - 1), 4);
    CU_ASSERT_STRING_EQUAL(printed, "same");
    CU_ASSERT_EQUAL(program_wait(pid, NULL), 0);
    close(ends[0]);
}
