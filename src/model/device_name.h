/* The model of GPU that a profile was taken on, such as "NVIDIA H100 80GB HBM3". It is stored as a
 * measure named "device:" and the model, so files and merges keep every model that they meet. */
#ifndef MODEL_DEVICE_NAME_H
#define MODEL_DEVICE_NAME_H

#include "model/profile.h"

/* Each line of `name` is a model. It does nothing for a profile with no node. False when memory
 * runs out. */
bool profile_add_device_name(Profile *profile, const char *name);

/* Each model in turn, then NULL. `position` starts at 0. */
const char *profile_next_device_name(const Profile *profile, NameId *position);

#endif
