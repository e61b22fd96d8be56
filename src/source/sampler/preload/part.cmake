# The sampler, as a part of libscopetab-hooks.so. Its signal handler may run while a runtime has
# repointed thread-local storage, where the stack protector keeps its value.
file(GLOB sampler_sources CONFIGURE_DEPENDS source/sampler/preload/*.c record/samples/readers/*.c)
target_sources(scopetab_hooks PRIVATE ${sampler_sources})
target_compile_options(scopetab_hooks PRIVATE -fno-stack-protector)
target_link_libraries(scopetab_hooks PRIVATE Threads::Threads)
