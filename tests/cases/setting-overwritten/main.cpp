#include <cstdio>

void set_retry_limit(int limit);
int retries_allowed();

struct PatientProfile {
    PatientProfile() { set_retry_limit(10); }
} profile;

int main()
{
    std::printf("%d retries\n", retries_allowed());
}
