// The spin of spin.cu, launched from host code in each way that a timer could miss.
#include "spin.cu"

#include <thread>

static void launch(int micros, cudaStream_t stream) {
    static int kilohertz;
    if (!kilohertz)
        cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0);
    spin<<<1, 1, 0, stream>>>((long long)micros * kilohertz / 1000, micros * 1000LL);
}

static cudaStream_t make_stream(unsigned flags) {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, flags);
    return stream;
}

static cudaStream_t side() {
    static cudaStream_t stream = make_stream(cudaStreamNonBlocking);
    return stream;
}

void current(int micros, cudaStream_t stream) {
    launch(micros, stream);
}

void legacy(int micros, cudaStream_t) {
    launch(micros, 0);
}

void per_thread(int micros, cudaStream_t) {
    launch(micros, cudaStreamPerThread);
}

void blocking(int micros, cudaStream_t) {
    static cudaStream_t stream = make_stream(cudaStreamDefault);
    launch(micros, stream);
}

void joined(int micros, cudaStream_t stream) {
    static cudaEvent_t event;
    if (!event)
        cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cudaEventRecord(event, stream);
    cudaStreamWaitEvent(side(), event);
    launch(micros, side());
    cudaEventRecord(event, side());
    cudaStreamWaitEvent(stream, event);
}

void hidden(int micros, cudaStream_t stream) {
    launch(micros, side());
    empty<<<1, 1, 0, stream>>>();
}

void made_inside(int micros, cudaStream_t stream) {
    cudaStream_t own = make_stream(cudaStreamNonBlocking);
    launch(micros, own);
    cudaStreamDestroy(own);
    empty<<<1, 1, 0, stream>>>();
}

void by_thread(int micros, cudaStream_t stream) {
    std::thread(launch, micros, side()).join();
    empty<<<1, 1, 0, stream>>>();
}

void waits(int micros, cudaStream_t stream) {
    launch(micros, stream);
    cudaDeviceSynchronize();
}
