add_executable(round_trip round_trip.cpp)
target_link_libraries(round_trip PRIVATE roplat::roplat)

add_executable(plain_trip plain_trip.c)
target_link_libraries(plain_trip PRIVATE roplat::roplat)

add_executable(link_trip link_trip.cpp)
target_link_libraries(link_trip PRIVATE roplat::roplat)
