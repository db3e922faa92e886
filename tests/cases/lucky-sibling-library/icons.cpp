extern int screen_dpi;

static int pixels = screen_dpi / 4;

int icon_pixels()
{
    return pixels;
}
