#include "bindings/python/embed/interpreter.h"

#include "bindings/python/dlpack.h"
#include "bindings/python/embed/folder.h"
#include "bindings/sources/embedded.h"
#include "bindings/system/preparing.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { WATCH_NANOSECONDS = 40 * 1000 * 1000 };

static PyObject *requests;
static atomic_bool running;

/* A compiler may start in any call. So a thread looks at the Python stack of a call that lasts,
 * and leaves a short one undisturbed. It starts with the first call, as a fork would lose it. */
static struct {
    pthread_t thread;
    bool is_started;
    atomic_ulong steps; /* odd during a call */
    bool is_preparing;  /* under Python's lock */
} watch;

Status interpreter_status(PyObject *answer, PyObject **value) {
    int status = STATUS_OK;
    if (!answer || !PY(Arg_ParseTuple)(answer, "iO", &status, value)) {
        PY(Err_PrintEx)(0);
        return status_failed("Python failed outside the module's code, and printed why");
    }
    char *message = NULL;
    ssize_t length = 0;
    if (status != STATUS_OK && PY(Bytes_AsStringAndSize)(*value, &message, &length) == 0)
        status_set("%s", message);
    return (Status)status;
}

PyObject *interpreter_request(const char *name, PyObject *arguments) {
    folder_enter();
    PyObject *answer = PY(Object_CallMethod)(requests, "answer", "sN", name, arguments);
    folder_leave();
    return answer;
}

/* Python calls this for many events, some inside timed code, where a hook in Python would show. */
static int audit(const char *event, PyObject *arguments, void *unused) {
    (void)unused;
    if (strcmp(event, "os.chdir") == 0)
        folder_will_change();
    if (!running || (strcmp(event, "open") != 0 && strcmp(event, "ctypes.dlopen") != 0))
        return 0;
    PyObject *result = PY(Object_CallMethod)(requests, "note_open", "(O)", arguments);
    PY(_DecRef)(result);
    return result ? 0 : -1;
}

static void set_preparing(const char *what) {
    if (what && !watch.is_preparing)
        preparing_begin(what);
    if (!what && watch.is_preparing)
        preparing_end();
    watch.is_preparing = what != NULL;
}

static void look_at_call(unsigned long step) {
    PyGILState_STATE lock = PY(GILState_Ensure)();
    PyObject *task = PY(Object_CallMethod)(requests, "current_task", NULL);
    char *what = NULL;
    ssize_t length = 0;
    if (!task || PY(Bytes_AsStringAndSize)(task, &what, &length) != 0)
        PY(Err_PrintEx)(0);
    if (watch.steps == step)
        set_preparing(length ? what : NULL);
    PY(_DecRef)(task);
    PY(GILState_Release)(lock);
}

static void *watch_calls(void *unused) {
    for (unsigned long before = 0; running;) {
        nanosleep(&(struct timespec){.tv_nsec = WATCH_NANOSECONDS}, NULL);
        unsigned long step = watch.steps;
        if (step % 2 == 1 && step == before)
            look_at_call(step);
        before = step;
    }
    return unused;
}

Status interpreter_call(PyObject *call, void *stream) {
    if (!watch.is_started && pthread_create(&watch.thread, NULL, watch_calls, NULL) != 0)
        return status_failed("cannot start the thread that watches Python");
    watch.is_started = true;
    PyGILState_STATE lock = PY(GILState_Ensure)();
    folder_enter();
    watch.steps++;
    PyObject *answer = PY(Object_CallFunction)(call, "K", (unsigned long long)(uintptr_t)stream);
    watch.steps++;
    folder_leave();
    set_preparing(NULL);
    PyObject *value = NULL;
    Status status = interpreter_status(answer, &value);
    PY(_DecRef)(answer);
    PY(GILState_Release)(lock);
    return status;
}

void interpreter_drop(void *object) {
    if (!object || !running)
        return;
    PyGILState_STATE lock = PY(GILState_Ensure)();
    PY(_DecRef)(object);
    PY(GILState_Release)(lock);
}

static PyObject *run_bridge_module(const char *name) {
    char path[64], module[64];
    snprintf(path, sizeof path, "bindings/python/bridge/%s.py", name);
    snprintf(module, sizeof module, "_gpubench.%s", name);
    PyObject *code = PY(_CompileString)(embedded_find(path)->text, path, Py_file_input);
    PyObject *result = code ? PY(Import_ExecCodeModule)(module, code) : NULL;
    PY(_DecRef)(code);
    return result;
}

static bool load_bridge(void) {
    /* Each comes after those that it imports. */
    static const char *const names[] = {"failures",   "linking", "mentions", "modules", "data",
                                        "spawning",   "forking", "state",    "sharing", "streams",
                                        "generators", "arrays",  "values",   "calls",   "requests"};
    PyObject *native = PY(Import_AddModule)("_gpubench.native");
    if (!native || !PY(Import_AddModule)("_gpubench") ||
        PY(Module_AddFunctions)(native, dlpack_functions) != 0)
        return false;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        PY(_DecRef)(requests);
        requests = run_bridge_module(names[i]);
        if (!requests)
            return false;
    }
    return true;
}

/* This chooses the locale and the encoding as the python program does. Without it they are ASCII
 * wherever LANG is unset. */
static Status preinitialize(void) {
    int room[64]; /* a PyPreConfig is a dozen ints */
    PY(PreConfig_InitPythonConfig)((PyPreConfig *)room);
    PyStatus status = PY(_PreInitialize)((PyPreConfig *)room);
    return status.type ? status_failed("cannot start Python: %s", status.err_msg) : STATUS_OK;
}

Status interpreter_start(const char *library, const char *executable) {
    static const wchar_t *program; /* Python may keep the pointer */
    TRY(cpython_load(library));
    TRY(preinitialize());
    program = PY(_DecodeLocale)(executable, NULL);
    if (!program)
        return status_no_memory();
    PY(_SetProgramName)(program);
    if (PY(Sys_AddAuditHook)(audit, NULL) != 0)
        return status_no_memory();
    PY(_InitializeEx)(0); /* signals stay the runner's */
    bool is_loaded = load_bridge();
    if (!is_loaded)
        PY(Err_PrintEx)(0);
    PY(Eval_SaveThread)();
    if (!is_loaded)
        return status_failed("%s failed as it started, and printed why", executable);
    running = true;
    return STATUS_OK;
}

void interpreter_stop(void) {
    if (!running)
        return;
    PY(GILState_Ensure)();
    PY(_DecRef)(interpreter_request("stop", PY(Tuple_New)(0)));
    running = false;
    if (watch.is_started)
        pthread_join(watch.thread, NULL);
    folder_enter();
    PY(_DecRef)(requests);
    PY(_FinalizeEx)();
    folder_leave();
}
