void use_cache();

int main()
{
    use_cache();
}
