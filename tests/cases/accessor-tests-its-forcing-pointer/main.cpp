#include <cstdio>
#include <vector>

template <class T> class Eager
{
    static T *forced;
    static void keep(const T &) {}

public:
    static T &get()
    {
        static T only;
        if (forced)
            keep(*forced);
        return only;
    }
};

template <class T> T *Eager<T>::forced = &Eager<T>::get();

using Ports = Eager<std::vector<int>>;

static int first_port = Ports::get().emplace_back(80);

int main()
{
    std::printf("%zu port(s) from %d\n", Ports::get().size(), first_port);
}
