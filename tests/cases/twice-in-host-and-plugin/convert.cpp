int remember_unit();

extern "C" int convert()
{
    return remember_unit();
}
