#include <cstdio>
#include <pthread.h>

struct Index {
    Index();
    int shards = 4;
};

Index &word_index()
{
    static Index built;
    return built;
}

static void *scan(void *)
{
    std::printf("scanning %d shards\n", word_index().shards);
    return nullptr;
}

Index::Index()
{
    pthread_t helper;
    pthread_create(&helper, nullptr, scan, nullptr);
    pthread_join(helper, nullptr);
}

int main()
{
    std::printf("%d shards\n", word_index().shards);
}
