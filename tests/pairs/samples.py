"""The value that each number stands for."""

from messages import Motion, Sample


def sample(number):
    made = Sample(
        odd=number % 2 == 1,
        number=number,
        name=f"né {number}",
        countdown=[-index for index in range(number % 5)],
        motion=Motion.Turn(number / 8) if number % 2 else Motion.Stop,
    )
    made.corners[0][:], made.corners[1][:] = (number, 0.5), (-number, number / 4)
    return made
