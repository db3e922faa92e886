struct Part {
    explicit Part(int size);
    ~Part();
    int size;
};
