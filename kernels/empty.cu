// Does nothing, so its time is the cost of a launch.
__global__ void empty() {}
