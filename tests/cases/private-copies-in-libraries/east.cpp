int take_slot();

__attribute__((visibility("default"))) int east_slot()
{
    return take_slot();
}
