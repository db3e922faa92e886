#include "bench.h"

int main()
{
    return run_benchmarks(BENCH_PLACE);
}
