#include "matcher.h"

static Matcher *first;

Matcher::Rule Matcher::common = {"temperature_[0-9]+_celsius", 1};

Matcher::Matcher(const char *vendor, const Rule &rule) : vendor(vendor), rule(rule), next(first)
{
    first = this;
}

const Matcher *find_matcher(const std::string &vendor)
{
    for (Matcher *m = first; m; m = m->next)
        if (vendor == m->vendor)
            return m;
    return nullptr;
}
