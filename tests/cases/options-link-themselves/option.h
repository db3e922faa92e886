#pragma once

struct Option {
    explicit Option(const char *text);
    ~Option();
    const char *name;
    Option *next = nullptr;
};
