/* The C interface of Roplat. docs/cpp.md is its manual.
 *
 * Each call that can fail returns a roplat_result. A null, closed or foreign handle is an error,
 * and so is a call on an end that another thread is in; only roplat_close and roplat_interrupt may
 * meet another call. Other pointers must be null or point to what their call describes.
 */

#ifndef ROPLAT_H
#define ROPLAT_H

/* Written by cbindgen: `make roplat.h`. */
/* NOLINTBEGIN */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The timeout of a wait that has none. Timeouts are in nanoseconds.
#define ROPLAT_FOREVER UINT64_MAX

// The role that writes a ring.
#define ROPLAT_PRODUCER 1

// The role that reads a ring: every message, once, in order.
#define ROPLAT_CONSUMER 2

// The role that writes a latest-value channel.
#define ROPLAT_PUBLISHER 3

// The role that reads the latest value.
#define ROPLAT_SUBSCRIBER 4

// The role that watches either kind of channel, and takes nothing away.
#define ROPLAT_OBSERVER 5

// The property that is how many messages a producer's ring holds.
#define ROPLAT_CAPACITY 1

// How many messages have been sent and not taken.
#define ROPLAT_UNREAD 2

// How many subscribers a publisher has.
#define ROPLAT_SUBSCRIBERS 3

// How many messages an observer was too slow for.
#define ROPLAT_MISSED 4

// How many messages a reader skipped because their bytes were no valid value.
#define ROPLAT_INVALID 5

// 1 if a value has been published that a subscriber has not had, else 0.
#define ROPLAT_HAS_NEW 6

// 1 if a subscriber's last read gave a value that it had not had before, else 0.
#define ROPLAT_IS_NEW 7

// How many values were published between the last one that a subscriber read and the one before.
#define ROPLAT_SKIPPED 8

// How many nanoseconds ago a subscriber's last value was published; `ROPLAT_FOREVER` before the first.
#define ROPLAT_AGE 9

// 1 if a subscriber's channel has a publisher, else 0.
#define ROPLAT_PUBLISHER_ALIVE 10

// How a call ended. The numbers never change.
enum roplat_result
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The call did its job.
  ROPLAT_OK = 0,
  // There is no message or value. This is no error, and sets no text.
  ROPLAT_EMPTY = 1,
  // The ring has no room.
  ROPLAT_FULL = 2,
  // The other side is there, but did not act in time.
  ROPLAT_TIMEOUT = 3,
  // The other side has not opened the channel.
  ROPLAT_NOT_READY = 4,
  // The other side has closed the channel, or died.
  ROPLAT_PEER_GONE = 5,
  // The two sides disagree on the message or on the kind of channel.
  ROPLAT_SCHEMA_MISMATCH = 6,
  // Another end holds the place that this one needs, or a limit on ends is reached.
  ROPLAT_IN_USE = 7,
  // The channel's file was deleted, so no new peer can find this end.
  ROPLAT_REMOVED = 8,
  // `roplat_interrupt` was called on the end.
  ROPLAT_INTERRUPTED = 9,
  // The end belongs to the parent of this process.
  ROPLAT_FORKED = 10,
  // A payload is above the limit.
  ROPLAT_TOO_LARGE = 11,
  // The runtime directory's file system is too small.
  ROPLAT_NO_SPACE = 12,
  // A name, option, size or pointer makes no sense.
  ROPLAT_INVALID_ARGUMENT = 13,
  // The runtime directory or a file in it cannot be trusted.
  ROPLAT_PERMISSION = 14,
  // A channel's file is damaged, or has another format.
  ROPLAT_CORRUPT = 15,
  // The operating system refused.
  ROPLAT_IO = 16,
  // The handle is null, is no handle, or is of a kind that cannot do this.
  ROPLAT_INVALID_HANDLE = 17,
  // The handle, or its Link context, was closed.
  ROPLAT_CLOSED = 18,
  // Another thread is in a call on the handle, or a loan or a borrow is open.
  ROPLAT_BUSY = 19,
  // A bug in Roplat. The handle can still be closed.
  ROPLAT_PANIC = 20,
  // An error that has no code of its own.
  ROPLAT_FAILED = 21,
  // Nobody offered the service in time. The call has not run.
  ROPLAT_NO_SERVER = 22,
  // The server closed, died or was cut off during the call, which may have run.
  ROPLAT_SERVER_GONE = 23,
  // The server's handler failed, or the request or the reply did not parse.
  ROPLAT_HANDLER_FAILED = 24,
  // Link cannot listen or dial as its options say.
  ROPLAT_NETWORK = 25,
  // A callback's answer to bytes that are no value of its type.
  ROPLAT_MALFORMED = 26,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum roplat_result roplat_result;
#else
typedef int32_t roplat_result;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How grave a line of the log is.
enum roplat_log_level
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Something failed.
  ROPLAT_LOG_ERROR = 1,
  // Something was skipped or is amiss.
  ROPLAT_LOG_WARNING = 2,
  // Something worth knowing happened.
  ROPLAT_LOG_INFO = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum roplat_log_level roplat_log_level;
#else
typedef int32_t roplat_log_level;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How an end stands with the other side.
enum roplat_end_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The other side is there, or has left messages to read. A quiet channel is merely idle.
  ROPLAT_STATUS_CONNECTED = 0,
  // The other side has not opened the channel yet.
  ROPLAT_STATUS_NOT_READY = 1,
  // The other side has closed or died.
  ROPLAT_STATUS_PEER_GONE = 2,
  // There is no other side, and the last one that tried was refused for its schema.
  ROPLAT_STATUS_SCHEMA_MISMATCH = 3,
  // There is no other side, and none can come: the channel's file was deleted.
  ROPLAT_STATUS_REMOVED = 4,
  // The end was inherited through `fork`, and cannot be used.
  ROPLAT_STATUS_FORKED = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum roplat_end_status roplat_end_status;
#else
typedef int32_t roplat_end_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A producer, a consumer, a publisher, a subscriber or an observer.
typedef struct roplat_end roplat_end;

// Gets a line of the log, on any thread. It must not throw, and must not call Roplat.
typedef void (*roplat_log_callback)(void *context, roplat_log_level level, const char *text);

// The settings of an end between processes. Zero gives each its default.
typedef struct roplat_options {
  // Where ends meet, in place of `ROPLAT_RUNTIME_DIR` or `/dev/shm/roplat-<uid>`.
  const char *directory;
  // How many messages a ring holds. Only the producer's setting counts.
  size_t capacity;
  // The size of variable payloads to make room for at once. Only the writer's setting counts.
  size_t payload_bytes;
  // How many past messages are kept for an observer.
  size_t history;
  // Whether the directory is shared with the users of `group`.
  bool share_with_group;
  // The number of that group.
  uint32_t group;
} roplat_options;

// A payload where it lies.
typedef struct roplat_view {
  // The start: a fixed-size message, or the header of a variable-size payload.
  void *payload;
  // The bytes of the whole payload.
  size_t size;
  // The elements of a variable-size payload.
  void *data;
  // How many elements there are.
  size_t len;
  // Whether the end has not had this payload before. Only a subscriber gets one twice.
  bool is_new;
} roplat_view;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Sends the log to `callback`. With null, as at the start, warnings and errors go to stderr.
//
// When this returns, the callback before it is not running and is never called again.
roplat_result roplat_set_log_callback(roplat_log_callback callback, void *context);

// Opens an end of the channel between processes that has this name or URI. It never waits.
//
// `layout` is the text of what the channel carries, such as `Pose_LAYOUT` or `"[u8]"`. A reader
// may pass null, and gets whatever the channel has. `options` may be null.
roplat_result roplat_open(const char *name,
                          uint32_t role,
                          const char *layout,
                          const struct roplat_options *options,
                          struct roplat_end **end);

// Makes a ring within this process that holds exactly `capacity` messages.
roplat_result roplat_create_ring_buffer(const char *layout,
                                        size_t capacity,
                                        struct roplat_end **producer,
                                        struct roplat_end **consumer);

// Makes a latest-value channel within this process. `subscribers` has room for `readers` handles.
roplat_result roplat_create_triple_buffer(const char *layout,
                                          size_t readers,
                                          struct roplat_end **publisher,
                                          struct roplat_end **subscribers);

// Checks that an end that was handed over has this role and, unless that is null, this layout.
roplat_result roplat_check(struct roplat_end *end, uint32_t role, const char *layout);

// Closes an end, from any thread. A call that waits on it fails with `ROPLAT_CLOSED`.
//
// An open loan or borrow stays valid, and the end leaves its channel when that is released.
roplat_result roplat_close(struct roplat_end *end);

// Stores how an end stands with the other side.
roplat_result roplat_status(struct roplat_end *end, roplat_end_status *status);

// Stores a property of an end, from `ROPLAT_CAPACITY` to `ROPLAT_PUBLISHER_ALIVE`.
roplat_result roplat_get(struct roplat_end *end, uint32_t property, uint64_t *value);

// Stores the text of what an end's channel carries, which is valid until the end is closed.
//
// An end that was opened with no type gives `ROPLAT_NOT_READY` until it has met a writer.
roplat_result roplat_get_layout(struct roplat_end *end, const char **layout);

// Stores the schema id of a layout: the `msg` of a channel's URI.
roplat_result roplat_schema_id(const char *layout, uint64_t *id);

// Takes the next fixed-size message of a consumer or an observer, or gives `ROPLAT_EMPTY`. It never
// waits. `size` is that of the message.
roplat_result roplat_try_pop(struct roplat_end *reader, void *message, size_t size);

// Like `roplat_try_pop`, but waits for a message.
//
// When a writer has gone and its messages are drained, one call fails with `ROPLAT_PEER_GONE`. The
// next waits for a new writer.
roplat_result roplat_pop(struct roplat_end *reader,
                         void *message,
                         size_t size,
                         uint64_t timeout_ns);

// Takes up to `most` fixed-size messages into an array, and stores how many. It never waits, and
// taking none is no failure.
roplat_result roplat_try_pop_batch(struct roplat_end *reader,
                                   void *messages,
                                   size_t size,
                                   size_t most,
                                   size_t *popped);

// Copies the latest fixed-size value, or gives `ROPLAT_EMPTY` before the first. It never waits.
roplat_result roplat_get_latest(struct roplat_end *subscriber, void *message, size_t size);

// Like `roplat_get_latest`, but gives `ROPLAT_EMPTY` if the value is older than `max_age_ns`.
roplat_result roplat_get_fresh(struct roplat_end *subscriber,
                               void *message,
                               size_t size,
                               uint64_t max_age_ns);

// Like `roplat_get_latest`, but waits for a value that the subscriber has not had.
//
// When a publisher has gone, one call fails with `ROPLAT_PEER_GONE`. The next waits for a new one.
roplat_result roplat_wait_new(struct roplat_end *subscriber,
                              void *message,
                              size_t size,
                              uint64_t timeout_ns);

// Shows the next message, or a subscriber's latest value, where it lies, or gives `ROPLAT_EMPTY`.
// It never waits.
//
// The memory must not be written. It stays valid and unchanged until `roplat_release`.
roplat_result roplat_borrow(struct roplat_end *reader, struct roplat_view *view);

// Like `roplat_borrow`, but waits as `roplat_pop` or `roplat_wait_new` does.
roplat_result roplat_borrow_within(struct roplat_end *reader,
                                   uint64_t timeout_ns,
                                   struct roplat_view *view);

// Ends the open borrow, which takes its message, or the open loan, which sends nothing.
roplat_result roplat_release(struct roplat_end *end);

// Why this thread's last failed call failed. Never null, and valid until the thread asks again.
const char *roplat_last_error(void);

// Waits until a producer has a consumer and room. After `ROPLAT_PEER_GONE`, this waits for the
// consumer's successor.
roplat_result roplat_wait_ready(struct roplat_end *producer, uint64_t timeout_ns);

// Waits as `roplat_pop` or `roplat_wait_new` does, but takes nothing.
roplat_result roplat_wait(struct roplat_end *reader, uint64_t timeout_ns);

// Waits until one of `count` ends has a message, a new value or room, or its peer has gone, and
// stores the lowest such index. A departure is reported once; `roplat_status` tells it from the rest.
roplat_result roplat_wait_any(struct roplat_end *const *ends,
                              size_t count,
                              uint64_t timeout_ns,
                              size_t *index);

// Stores a descriptor for your own event loop, which is readable when the end has a message, room,
// or news of its peer's departure. It is the same until the end is closed.
//
// Do not read or close it. Call the end until it has nothing more (for a subscriber, once): that
// call resets the descriptor.
roplat_result roplat_descriptor(struct roplat_end *end, int *descriptor);

// From now on, a call on the end that would wait fails with `ROPLAT_INTERRUPTED`, as does one that
// is waiting. Returns whether the handle is open. Any thread and any signal handler may call it.
bool roplat_interrupt(struct roplat_end *end);

// Queues a copy of a message, or fails with `ROPLAT_FULL`, `ROPLAT_NOT_READY` or `ROPLAT_PEER_GONE`.
// It never waits.
//
// `size` is that of the message, or of a variable-size payload's header and elements.
roplat_result roplat_try_push(struct roplat_end *producer,
                              const void *message,
                              size_t size);

// Like `roplat_try_push`, but waits for a first consumer and for room.
roplat_result roplat_push(struct roplat_end *producer,
                          const void *message,
                          size_t size,
                          uint64_t timeout_ns);

// Makes a copy of a value the latest. It never waits. `size` is as for `roplat_try_push`.
roplat_result roplat_publish(struct roplat_end *publisher, const void *message, size_t size);

// Queues up to `count` fixed-size messages of an array, and stores how many. It never waits.
//
// If that is fewer than `count`, the result says why the next was refused.
roplat_result roplat_try_push_batch(struct roplat_end *producer,
                                    const void *messages,
                                    size_t size,
                                    size_t count,
                                    size_t *pushed);

// Lends the memory of a producer's or a publisher's next message, to fill in place. It never waits,
// and is refused as `roplat_try_push` is. `len` counts elements, and is 0 for a fixed-size message.
//
// The memory holds an earlier message or a blank one. Each loan ends with `roplat_commit`, or with
// `roplat_release`, which sends nothing.
roplat_result roplat_loan(struct roplat_end *writer, size_t len, struct roplat_view *view);

// Like `roplat_loan`, but waits as `roplat_push` does.
roplat_result roplat_loan_within(struct roplat_end *writer,
                                 size_t len,
                                 uint64_t timeout_ns,
                                 struct roplat_view *view);

// Sends the open loan. The loan is over even if this fails.
roplat_result roplat_commit(struct roplat_end *writer);

// Keeps what a departed consumer left unread from its successor, and stores how many messages that
// was. It discards nothing while a consumer is there.
roplat_result roplat_discard_unread(struct roplat_end *producer, size_t *discarded);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ROPLAT_H */

#include <roplat_link.h>

/* NOLINTEND */
