extern int sample_rate;

static int frames = sample_rate / 4;

extern "C" int delay_frames()
{
    return frames;
}
