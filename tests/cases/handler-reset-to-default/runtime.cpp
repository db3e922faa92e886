#include <cstdio>

using Handler = void (*)();

template <class T> class Cell
{
    T value;

public:
    Cell(T first) : value(first) {}
    T get() { return __atomic_load_n(&value, __ATOMIC_SEQ_CST); }
    T swap(T next) { return __atomic_exchange_n(&value, next, __ATOMIC_SEQ_CST); }
};

static void stock()
{
    std::puts("stock handler: yours was lost");
}

static Cell<Handler> fatal_handler(stock);

Handler set_fatal_handler(Handler next)
{
    return fatal_handler.swap(next);
}
void fatal()
{
    fatal_handler.get()();
}
