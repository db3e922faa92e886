int verbosity = 0;

int get_verbosity()
{
    return verbosity;
}
void set_verbosity(int level)
{
    verbosity = level;
}
