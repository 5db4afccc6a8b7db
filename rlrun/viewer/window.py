"""A pygame window, and the keys pressed in it."""

import pygame

from rlrun.errors import UserError

QUIT_KEYS = ("q", "escape")


def require_display(advice: str) -> None:
    try:
        pygame.display.init()
        if pygame.display.get_driver() not in ("dummy", "offscreen"):
            return
    except pygame.error:
        pass
    raise UserError(f"There is no display to open a window on. {advice}")


class Window:
    def __init__(self, title: str) -> None:
        self._title = title
        self._clock = pygame.time.Clock()
        self.closed = False
        self.held: list[str] = []  # The latest last.

    def show(self, picture: pygame.Surface, frames_a_second: float) -> list[str]:
        """Draw, wait out the frame, and give the names of the keys pressed since the last one."""
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != picture.get_size():
            screen = pygame.display.set_mode(picture.get_size())
            pygame.display.set_caption(self._title)
        screen.blit(picture, (0, 0))
        pygame.display.flip()
        self._clock.tick(frames_a_second)
        pressed = []
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                self.closed = True
            elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
                key = pygame.key.name(event.key)
                self.held = [other for other in self.held if other != key]
                if event.type == pygame.KEYDOWN:
                    self.held.append(key)
                    pressed.append(key)
                    self.closed |= key in QUIT_KEYS
        return pressed
