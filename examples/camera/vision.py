"""The vision program: finds the red spot in the camera's own memory, and publishes where it is."""

import ctypes
import os
import sys

import numpy as np
from messages import ImageInfo, Target

import roplat


def main() -> None:
    images = roplat.ipc.subscriber("camera/image", roplat.Frame[ImageInfo, ctypes.c_uint8])
    targets = roplat.ipc.publisher("camera/target", Target)
    while True:
        try:
            images.wait()
        except roplat.PeerGone:
            continue  # The next wait is for the camera's successor.
        with images.borrow() as image:
            info = image.header
            pixels = np.asarray(image).reshape(info.height, info.width, 3)
            if (pixels[:, :, 2] != info.number % 128).any():
                sys.exit(f"image {info.number} is torn")
            y, x = divmod(int(pixels[:, :, 0].argmax()), info.width)
            targets.publish(Target(vision=os.getpid(), image=info, x=x, y=y))


if __name__ == "__main__":
    main()
