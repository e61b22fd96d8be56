/* A program that knows nothing of scopetab. A thread of it uses a plug-in and outlives it. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

static void *use_plugin(void *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    if (!plugin)
        return NULL;
    ((void (*)(void))dlsym(plugin, "plugin_work"))();
    return dlclose(plugin) == 0 ? path : NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    void *result = NULL;
    if (argc > 1 && pthread_create(&thread, NULL, use_plugin, argv[1]) == 0)
        pthread_join(thread, &result);
    return !result;
}
