struct Store {
    void (*on_close)() = nullptr;

    ~Store()
    {
        if (on_close)
            on_close();
    }
};

static Store store;

void when_store_closes(void (*hook)())
{
    store.on_close = hook;
}
