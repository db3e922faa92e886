#include <cstdio>

extern char image_head[6000];
long read_image(char *into, unsigned long size);
char signature_letter();

long head_size = read_image(image_head, sizeof image_head);

int main()
{
    std::printf("%ld bytes, %.3s, %c\n", head_size, image_head + 1, signature_letter());
}
