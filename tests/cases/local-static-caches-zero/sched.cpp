int queue_count(int (*processors)())
{
    static const int count = 2 * processors();
    return count;
}
