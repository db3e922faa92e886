#pragma once

class Journal
{
    int lines;
    const char *tag;

public:
    Journal();
    ~Journal();
    void note(const char *text);
};

Journal &journal();
