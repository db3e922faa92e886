#include <cstdio>

int audio_format();
int video_format();

int main()
{
    std::printf("slots %d and %d\n", audio_format(), video_format());
}
