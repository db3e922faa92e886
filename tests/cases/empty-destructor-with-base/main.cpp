#include <atomic>

struct NonCopyable {
    ~NonCopyable() {}
};
struct SpinLock : NonCopyable {
    std::atomic<int> held{0};
    ~SpinLock() {}
    void lock()
    {
        while (held.exchange(1)) {
        }
    }
    void unlock() { held = 0; }
};
SpinLock &lock()
{
    static SpinLock one;
    return one;
}
static struct User {
    ~User()
    {
        lock().lock();
        lock().unlock();
    }
} user;

int main()
{
    lock().lock();
    lock().unlock();
}
