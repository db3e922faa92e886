extern int worker_limit;

static int slots = 2 * worker_limit;

int pool_slots()
{
    return slots;
}
