#include <cstdio>
#include <cstdlib>

int run_job();

int job_size = std::getenv("DEMO_SMALL_JOB") ? 1 : 30;

int main()
{
    std::printf("result %d\n", run_job());
}
