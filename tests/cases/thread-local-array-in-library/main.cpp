void note(const char *text);

static struct Session {
    ~Session() { note("closed"); }
} session;

int main()
{
    note("opened");
}
