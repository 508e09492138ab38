/* A driver from before CUDA 12, which lacks most of what the port calls. */
int cuInit(unsigned flags) { return (int)flags; }
