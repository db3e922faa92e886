void list_commands();

int main()
{
    list_commands();
}
