extern int host_api_level;

int negotiated_level = host_api_level;
