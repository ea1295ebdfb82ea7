// Channels within one process.
#ifndef ROPLAT_COMM_CREATE_H
#define ROPLAT_COMM_CREATE_H

#include <roplat.h>
#include <roplat/comm/readers.h>
#include <roplat/comm/writers.h>

#include <cstddef>
#include <utility>
#include <vector>

namespace roplat::comm {

/// Makes a ring that holds exactly `capacity` messages.
template <typename T>
std::pair<Producer<T>, Consumer<T>> create_ring_buffer(std::size_t capacity) {
  roplat_end* producer = nullptr;
  roplat_end* consumer = nullptr;
  detail::check(roplat_create_ring_buffer(layout<T>().c_str(), capacity, &producer, &consumer));
  return {Producer<T>(detail::Unchecked(), producer), Consumer<T>(detail::Unchecked(), consumer)};
}

/// Makes a latest-value channel with `readers` subscribers.
template <typename T>
std::pair<Publisher<T>, std::vector<Subscriber<T>>> create_triple_buffer(std::size_t readers) {
  roplat_end* publisher = nullptr;
  std::vector<roplat_end*> handles(readers);
  std::vector<Subscriber<T>> subscribers;
  subscribers.reserve(readers);
  detail::check(
      roplat_create_triple_buffer(layout<T>().c_str(), readers, &publisher, handles.data()));
  for (roplat_end* const handle : handles) {
    subscribers.emplace_back(detail::Unchecked(), handle);
  }
  return {Publisher<T>(detail::Unchecked(), publisher), std::move(subscribers)};
}

}  // namespace roplat::comm

#endif
