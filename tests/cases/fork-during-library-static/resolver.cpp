static int (*configuration)();

void configure_resolver(int (*source)())
{
    configuration = source;
}

int resolver_port()
{
    static const int port = configuration();
    return port;
}
