struct Codec {
    int *frames;

    Codec() : frames(new int(0)) {}

    ~Codec() { delete frames; }
};

static Codec codec;

extern "C" int decode()
{
    return ++*codec.frames;
}
