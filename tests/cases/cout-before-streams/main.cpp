void say(const char *line);

struct Banner {
    Banner() { say("hello"); }
} banner;

int main()
{
    say("goodbye");
}
