// Link under OpenEmber's names. The namespace is a real one, so protoc's openember::msgs joins it.
#ifndef ROPLAT_OPENEMBER_H
#define ROPLAT_OPENEMBER_H

#include <roplat/link.h>

namespace openember {

// NOLINTBEGIN(misc-unused-alias-decls, misc-unused-using-decls)
namespace core = roplat::core;
namespace link = roplat::link;

using roplat::ByteBuffer;
using roplat::CreateNode;
using roplat::Error;
using roplat::GlobalContext;
using roplat::Init;
using roplat::MessageTraits;
using roplat::RuntimeOptions;
using roplat::Shutdown;
using roplat::Spin;
#ifdef __cpp_concepts
using roplat::ProtobufMessage;
#endif
// NOLINTEND(misc-unused-alias-decls, misc-unused-using-decls)

}  // namespace openember

#endif
