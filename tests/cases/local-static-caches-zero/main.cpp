#include <cstdio>

int queue_count(int (*processors)());
int processors();

static int wake_slots = queue_count(processors) + 1;

int main()
{
    std::printf("%d slots, %d queues, %d processors\n", wake_slots, queue_count(processors),
                processors());
}
