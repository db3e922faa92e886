int take_ticket();

int north_ticket()
{
    return take_ticket();
}
