"""A task as the runner calls it: what it is given has passed the boundary."""


class Checked:
    def __init__(self, task):
        self._task = task

    def adopt(self, method):
        return self._task.check_method(self._task.adopt(method))

    def __getattr__(self, name):
        def call(method, dataset, augmentation, last):
            augmentation = augmentation and self._task.check_augmentation(augmentation)
            return getattr(self._task, name)(self.adopt(method), dataset, augmentation, last)

        return call if name in ("fit", "evaluate", "attachments") else getattr(self._task, name)
