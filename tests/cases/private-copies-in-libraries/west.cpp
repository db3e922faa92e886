int take_slot();

__attribute__((visibility("default"))) int west_slot()
{
    return take_slot();
}
