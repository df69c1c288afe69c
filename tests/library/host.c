/* library-host LIBRARY SCRIPT BENCHMARK PARAMS WAY...: a program that uses gpubench as a library.
 * It measures the case once for each WAY, and prints the state of its process before it loads the
 * library and after each step. The ways are:
 *
 *   plain     the program does not use CUDA
 *   own       it has a current context, and lends nothing
 *   borrowed  it lends a second context, which is not the current one, and a stream
 *   misplaced it lends the same, but asks for device 1
 *   legacy    it lends that context, and the legacy default stream
 */
#include "bindings/cuda/device/driver.h"
#include "runner/library/gpubench.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static CudaDriver driver;
static CUcontext current, lent;
static CUstream stream;
static GpubenchCase request = {.seed = 1, .precision = 0.01, .max_time = 0.05};

/* The simulated card's launches: all of them, those in the lent context, and on the lent stream. */
static int launches, in_lent_context, on_lent_stream;

static void require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "library-host: %s failed\n", what);
    exit(1);
}

static void *find(void *library, const char *name) {
    void *address = dlsym(library, name);
    require(address, name);
    return address;
}

static void on_interrupt(int number, siginfo_t *info, void *context) {
    (void)number, (void)info, (void)context;
}

static void print_signals(void) {
    /* The C library adds a flag of its own to every action that is set. */
    const unsigned flags = SA_NOCLDSTOP | SA_NOCLDWAIT | SA_NODEFER | SA_ONSTACK | SA_RESETHAND |
                           SA_RESTART | SA_SIGINFO;
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        printf(" signal%d=%p,%x,%d", number, (void *)action.sa_handler,
               (unsigned)action.sa_flags & flags, sigismember(&mask, number));
    }
}

static void print_streams(void) {
    FILE *streams[] = {stdin, stdout, stderr};
    for (int number = 0; number < 3; number++) {
        struct stat file = {0};
        fstat(number, &file);
        printf(" stream%d=%lu,%x,%d,%d", number, (unsigned long)file.st_ino,
               (unsigned)fcntl(number, F_GETFL), __fbufsize(streams[number]) > 1,
               __flbf(streams[number]));
    }
}

static void print_state(void) {
    char folder[PATH_MAX];
    printf("state folder=%s locale=%s", getcwd(folder, sizeof folder), setlocale(LC_ALL, NULL));
    print_signals();
    print_streams();
    for (char **variable = environ; *variable; variable++)
        printf(" %.*s", (int)strcspn(*variable, "\n"), *variable);
    printf("\n");
}

static CUcontext current_context(void) {
    CUcontext context = NULL;
    if (driver.CtxGetCurrent)
        driver.CtxGetCurrent(&context);
    return context;
}

static CUresult count_launch(CUfunction function, unsigned x, unsigned y, unsigned z,
                             unsigned width, unsigned height, unsigned depth, unsigned shared,
                             CUstream on, void **arguments, void **extra) {
    launches++;
    in_lent_context += current_context() == lent;
    on_lent_stream += on == request.cuda_stream;
    return driver.LaunchKernel(function, x, y, z, width, height, depth, shared, on, arguments,
                               extra);
}

/* On the simulated card, any address serves as a context. */
static void start_simulated_card(void *library) {
    ((void (*)(void))find(library, "sim_install"))();
    CudaDriver *table = find(library, "cu");
    driver = *table;
    table->LaunchKernel = count_launch;
    current = (CUcontext)&current;
    lent = (CUcontext)&lent;
}

static void start_real_card(void) {
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW);
    require(cuda, "loading the driver");
    PFN_cuInit_v2000 init = find(cuda, "cuInit");
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = find(cuda, "cuCtxCreate_v2");
    driver.CtxGetCurrent = find(cuda, "cuCtxGetCurrent");
    driver.CtxSetCurrent = find(cuda, "cuCtxSetCurrent");
    driver.StreamCreate = find(cuda, "cuStreamCreate");
    driver.StreamDestroy = find(cuda, "cuStreamDestroy_v2");
    require(!init(0) && !create(&current, 0, 0) && !create(&lent, 0, 0), "making contexts");
}

static void start_cuda(void *library) {
    if (dlsym(library, "sim_install"))
        start_simulated_card(library);
    else
        start_real_card();
    driver.CtxSetCurrent(lent);
    require(!driver.StreamCreate(&stream, CU_STREAM_NON_BLOCKING), "making a stream");
    driver.CtxSetCurrent(current);
}

static void measure(void *library, const char *way) {
    char *(*measure_case)(const GpubenchCase *) = find(library, "gpubench_measure");
    void (*free_record)(char *) = find(library, "gpubench_free");
    bool is_legacy = strcmp(way, "legacy") == 0, is_misplaced = strcmp(way, "misplaced") == 0;
    bool lends = is_legacy || is_misplaced || strcmp(way, "borrowed") == 0;
    if (strcmp(way, "plain") != 0 && !current)
        start_cuda(library);
    request.device = is_misplaced ? 1 : 0;
    request.cuda_context = lends ? lent : NULL;
    request.cuda_stream = is_legacy ? CU_STREAM_LEGACY : lends ? stream : NULL;
    launches = in_lent_context = on_lent_stream = 0;
    char *record = measure_case(&request);
    require(record, "gpubench_measure");
    printf("call {\"record\": %s, \"is_context_kept\": %s, \"launches\": %d, "
           "\"in_lent_context\": %d, \"on_lent_stream\": %d}\n",
           record, current_context() == current ? "true" : "false", launches, in_lent_context,
           on_lent_stream);
    free_record(record);
}

int main(int argc, char **argv) {
    require(argc > 5, "reading the arguments");
    request.script = argv[2];
    request.benchmark = argv[3];
    request.params = argv[4];
    sigaction(SIGINT, &(struct sigaction){.sa_sigaction = on_interrupt, .sa_flags = SA_SIGINFO},
              NULL);
    /* What the gpubench command would undo in its own process. */
    signal(SIGCHLD, SIG_IGN);
    setenv("NVIDIA_TF32_OVERRIDE", "1", 1);
    print_state();
    void *library = dlopen(argv[1], RTLD_NOW);
    require(library, dlerror());
    print_state();
    for (int i = 5; i < argc; i++) {
        measure(library, argv[i]);
        print_state();
    }
    require(!stream || !driver.StreamDestroy(stream), "destroying the lent stream");
    return 0;
}
