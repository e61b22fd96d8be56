/* What the wrapper of dlclose owes the sampler. Both keep errno. */
#ifndef SOURCE_SAMPLER_PRELOAD_UNLOAD_H
#define SOURCE_SAMPLER_PRELOAD_UNLOAD_H

void sampler_before_unload(void);
void sampler_after_unload(void);

#endif
