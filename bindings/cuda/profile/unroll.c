#include "bindings/cuda/profile/unroll.h"

#include "bindings/cuda/device/driver.h"

#include <stdlib.h>

typedef struct Kept {
    CUgraphExec instance;
    CUgraph graph;
    struct Kept *next;
} Kept;

/* This module takes the place of three functions of the driver, for the whole process. */
static struct {
    CudaDriver driver; /* with the driver's own three */
    Kept *kept;
    bool is_on;
} hooks;

#define DRIVER(call)                                                                               \
    do {                                                                                           \
        CUresult result_ = hooks.driver.call;                                                      \
        if (result_ != CUDA_SUCCESS)                                                               \
            return result_;                                                                        \
    } while (0)

static CUresult run_kernel(CUgraphNode node, CUstream stream) {
    CUDA_KERNEL_NODE_PARAMS_v2 kernel = {0};
    DRIVER(GraphKernelNodeGetParams(node, &kernel));
    CUlaunchAttribute attributes[] = {{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE},
                                      {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}};
    DRIVER(GraphKernelNodeGetAttribute(node, attributes[0].id, &attributes[0].value));
    /* A card without clusters may refuse the question. */
    bool has_clusters = hooks.driver.GraphKernelNodeGetAttribute(
                            node, attributes[1].id, &attributes[1].value) == CUDA_SUCCESS &&
                        attributes[1].value.clusterDim.x > 0;
    CUlaunchConfig config = {kernel.gridDimX,       kernel.gridDimY,  kernel.gridDimZ,
                             kernel.blockDimX,      kernel.blockDimY, kernel.blockDimZ,
                             kernel.sharedMemBytes, stream,           attributes,
                             has_clusters ? 2 : 1};
    return hooks.driver.LaunchKernelEx(&config, kernel.func ? kernel.func : (CUfunction)kernel.kern,
                                       kernel.kernelParams, kernel.extra);
}

static CUresult run_copy(CUgraphNode node, CUstream stream) {
    CUDA_MEMCPY3D copy = {0};
    DRIVER(GraphMemcpyNodeGetParams(node, &copy));
    return hooks.driver.Memcpy3DAsync(&copy, stream);
}

static CUresult run_memset(CUgraphNode node, CUstream stream) {
    CUDA_MEMSET_NODE_PARAMS set = {0};
    DRIVER(GraphMemsetNodeGetParams(node, &set));
    size_t pitch = set.height > 1 ? set.pitch : set.width * set.elementSize;
    if (set.elementSize == 1)
        return hooks.driver.MemsetD2D8Async(set.dst, pitch, (unsigned char)set.value, set.width,
                                            set.height, stream);
    if (set.elementSize == 2)
        return hooks.driver.MemsetD2D16Async(set.dst, pitch, (unsigned short)set.value, set.width,
                                             set.height, stream);
    return hooks.driver.MemsetD2D32Async(set.dst, pitch, set.value, set.width, set.height, stream);
}

/* An empty node only orders other nodes, and running them all on one stream does that already. */
static CUresult run_nothing(CUgraphNode node, CUstream stream) {
    (void)node, (void)stream;
    return CUDA_SUCCESS;
}

typedef CUresult RunNode(CUgraphNode node, CUstream stream);

static RunNode *runner_of(CUgraphNodeType type) {
    switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: return run_kernel;
    case CU_GRAPH_NODE_TYPE_MEMCPY: return run_copy;
    case CU_GRAPH_NODE_TYPE_MEMSET: return run_memset;
    case CU_GRAPH_NODE_TYPE_EMPTY: return run_nothing;
    default: return NULL;
    }
}

/* Takes the nodes that wait for no other, until none is left. Without `stream` it runs nothing, and
 * only tells whether it could. */
static CUresult take_apart(CUgraph graph, const CUstream *stream) {
    for (;;) {
        CUgraphNode node = NULL;
        CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
        size_t count = 1;
        DRIVER(GraphGetRootNodes(graph, &node, &count));
        if (count == 0)
            return CUDA_SUCCESS;
        DRIVER(GraphNodeGetType(node, &type));
        RunNode *run = runner_of(type);
        if (!run)
            return CUDA_ERROR_NOT_SUPPORTED;
        CUresult result = stream ? run(node, *stream) : CUDA_SUCCESS;
        if (result != CUDA_SUCCESS)
            return result;
        DRIVER(GraphDestroyNode(node));
    }
}

static CUresult walk(CUgraph graph, const CUstream *stream) {
    CUgraph copy = NULL;
    DRIVER(GraphClone(&copy, graph));
    CUresult result = take_apart(copy, stream);
    hooks.driver.GraphDestroy(copy);
    return result;
}

static Kept **link_to(CUgraphExec instance) {
    Kept **link = &hooks.kept;
    while (*link && (*link)->instance != instance)
        link = &(*link)->next;
    return link;
}

static CUresult instantiate(CUgraphExec *instance, CUgraph graph, unsigned long long flags) {
    DRIVER(GraphInstantiateWithFlags(instance, graph, flags));
    Kept *entry = walk(graph, NULL) == CUDA_SUCCESS ? calloc(1, sizeof *entry) : NULL;
    if (!entry || hooks.driver.GraphClone(&entry->graph, graph) != CUDA_SUCCESS) {
        free(entry);
        return CUDA_SUCCESS;
    }
    entry->instance = *instance;
    entry->next = hooks.kept;
    hooks.kept = entry;
    return CUDA_SUCCESS;
}

static CUresult launch(CUgraphExec instance, CUstream stream) {
    const Kept *entry = hooks.is_on ? *link_to(instance) : NULL;
    return entry ? walk(entry->graph, &stream) : hooks.driver.GraphLaunch(instance, stream);
}

static CUresult destroy(CUgraphExec instance) {
    Kept **link = link_to(instance), *entry = *link;
    if (entry) {
        *link = entry->next;
        hooks.driver.GraphDestroy(entry->graph);
        free(entry);
    }
    return hooks.driver.GraphExecDestroy(instance);
}

Status unroll_keep_graphs(void) {
    TRY(cuda_driver_start());
    if (cu.GraphLaunch == launch)
        return STATUS_OK;
    hooks.driver = cu;
    cu.GraphInstantiateWithFlags = instantiate;
    cu.GraphLaunch = launch;
    cu.GraphExecDestroy = destroy;
    return STATUS_OK;
}

void unroll_graphs(bool on) {
    hooks.is_on = on;
}
