int add_backend();

int gpu_slot = add_backend();
