"""A simulated camera, and a detector that finds the beacon in its pictures."""

import math

import numpy as np
from messages import Beacon, Pose
from numpy.typing import NDArray

from roplat.comm import Subscriber

HEIGHT, WIDTH = 240, 320
RADIANS_PER_PIXEL = math.radians(90) / WIDTH


class Camera:
    def __init__(self, beacon: Subscriber[Beacon]) -> None:
        self.beacon = beacon

    def process(self, pose: Pose) -> NDArray[np.uint8]:
        image = np.zeros((HEIGHT, WIDTH), np.uint8)
        if (beacon := self.beacon.get_latest()) is not None:
            direction = math.atan2(beacon.y - pose.y, beacon.x - pose.x)
            bearing = math.remainder(direction - pose.heading, math.tau)
            column = WIDTH / 2 - bearing / RADIANS_PER_PIXEL
            image[100:140, abs(np.arange(WIDTH) - column) < 4] = 255
        return image


class Detector:
    def __init__(self) -> None:
        self.sightings = 0

    def process(self, image: NDArray[np.uint8]) -> float | None:
        columns = np.flatnonzero(image.any(axis=0))
        if columns.size == 0:
            return None
        self.sightings += 1
        return float(WIDTH / 2 - columns.mean()) * RADIANS_PER_PIXEL

    def on_shutdown(self) -> None:
        print(f"Python: the beacon was in {self.sightings} pictures")
