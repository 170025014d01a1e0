"""Tracking: look for the first frame's patch near where it last was."""

import cv2
import numpy as np


class TemplateTracker:
    def __init__(self, reach: int = 24) -> None:
        self.reach = reach

    def init(self, frame: np.ndarray, box: tuple[float, float, float, float]) -> None:
        x, y, width, height = box
        self.size = max(round(width), 1), max(round(height), 1)
        self.centre = np.array([x + (width - 1) / 2, y + (height - 1) / 2])
        self.template = cv2.getRectSubPix(frame, self.size, self.centre)

    def update(self, frame: np.ndarray) -> tuple[float, float, float, float]:
        width, height = self.size
        window = width + 2 * self.reach, height + 2 * self.reach
        around = cv2.getRectSubPix(frame, window, self.centre)
        scores = cv2.matchTemplate(around, self.template, cv2.TM_CCOEFF_NORMED)
        self.centre += np.array(cv2.minMaxLoc(scores)[3]) - self.reach
        return self.centre[0] - (width - 1) / 2, self.centre[1] - (height - 1) / 2, width, height
