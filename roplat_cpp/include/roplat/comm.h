// Roplat's channels for C++17: a ring for every message, and a triple buffer for the latest value,
// within a process (roplat::comm) and across processes (roplat::ipc). docs/cpp.md is the manual.
#ifndef ROPLAT_COMM_H
#define ROPLAT_COMM_H

#include <roplat/comm/create.h>
#include <roplat/comm/ipc.h>
#include <roplat/error.h>
#include <roplat/log.h>

#endif
