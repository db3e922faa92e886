int take_ticket();

int south_ticket()
{
    return take_ticket();
}
