namespace
{

bool tables_are_ready = false;

struct Announcer {
    Announcer() { tables_are_ready = true; }
} announcer;

} // namespace

const char *method()
{
    return tables_are_ready ? "by table" : "by hand";
}
