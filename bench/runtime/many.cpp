// First use and teardown of many lazy variables, from copies of a plugin that has 10,000.
#include "bench.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>

namespace
{

// The loader takes each file only once.
void *load_copy()
{
    int original = open(BENCH_PLUGIN, O_RDONLY);
    int copy = memfd_create("plugin", 0);
    sendfile(copy, original, nullptr, INT_MAX);
    close(original);
    void *handle = dlopen(("/proc/self/fd/" + std::to_string(copy)).c_str(), RTLD_NOW);
    if (!handle) {
        std::fprintf(stderr, "%s\n", dlerror());
        std::exit(1);
    }
    return handle;
}

struct Cost {
    double ns, heap_bytes;
};

Cost live_and_die(int copies)
{
    std::vector<void *> plugins(copies);
    for (void *&plugin : plugins)
        plugin = load_copy();

    size_t heap_before = mallinfo2().uordblks;
    double start = now_ns();
    double variables = 0;
    for (void *plugin : plugins)
        variables += reinterpret_cast<int (*)()>(dlsym(plugin, "use_all"))();
    double heap = double(mallinfo2().uordblks - heap_before);
    for (auto plugin = plugins.rbegin(); plugin != plugins.rend(); ++plugin)
        dlclose(*plugin);
    return {(now_ns() - start) / variables, heap / variables};
}

// In a child, because libc keeps the blocks of its exit list for the next sample.
template <int copies, double Cost::*figure> double sample()
{
    void *page =
        mmap(nullptr, sizeof(Cost), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    auto *cost = static_cast<Cost *>(page);
    pid_t child = fork();
    if (child == 0) {
        *cost = live_and_die(copies);
        _exit(0);
    }
    waitpid(child, nullptr, 0);
    double result = cost->*figure;
    munmap(page, sizeof(Cost));
    return result;
}

} // namespace

void bench_many_variables()
{
    compare(
        "Lazy variables: first use and teardown by dlclose, for each", "ns", 9,
        {{"10,000 variables", sample<1, &Cost::ns>}, {"100,000 variables", sample<10, &Cost::ns>}});
    compare("Lazy variables: heap for each, all of it blocks of libc's exit list", "B", 1,
            {{"100,000 variables", sample<10, &Cost::heap_bytes>}});
}
