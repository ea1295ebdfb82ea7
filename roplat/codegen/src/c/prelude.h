#ifndef ROPLAT_GENERATED_PRELUDE
#define ROPLAT_GENERATED_PRELUDE
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
#include <cstring>
#else
#include <assert.h>
#include <stdalign.h>
#include <stdbool.h>
#endif
#endif
