// Shows clang-tidy the headers that only generated glue includes, and adapters as that makes them.
#include <roplat/node/adapter.h>

#include "nodes.h"
#include "twins.h"

namespace roplat::host {
namespace {
constexpr char kName[] = "CppToken";  // NOLINT(modernize-avoid-c-arrays)
}  // namespace

template class Adapter<twins::Sink, Values<Handle<comm::Producer<Sample>>>, Values<Message<Sample>>,
                       Values<>>;
template class Adapter<twins::Owner, Values<>, Values<Opaque<CppToken, kName>>,
                       Values<Message<Sighting>>>;

}  // namespace roplat::host
