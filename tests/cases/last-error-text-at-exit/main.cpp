extern "C" int key_load(const char *);
extern "C" int key_release(int);

static struct Fixture {
    int key = 0;
    ~Fixture() { key_release(key); }
} fixture;

int main()
{
    fixture.key = key_load("/nonexistent/demo.key");
}
