void send_on(int channel, const char *text);

struct Session {
    ~Session() { send_on(1, "goodbye"); }
} session;

int main()
{
    send_on(1, "hello");
}
