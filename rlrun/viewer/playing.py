"""A person at play, with the arrow keys."""

from collections.abc import Iterator

from rlrun.adapters.making import make_gym_env
from rlrun.config import EnvConfig
from rlrun.viewer.controls import Controls
from rlrun.viewer.drawing import captioned, draw_env, side_by_side
from rlrun.viewer.window import Window


def play(controls: Controls) -> Iterator[float]:
    """Gives each episode's return as it ends, until the window is closed."""
    window = Window("rlrun play")
    keys = "   ".join(f"{key}: {controls.actions[action]}" for key, action in controls.keys.items())
    if all(key == controls.actions[action] for key, action in controls.keys.items()):
        keys = "arrow keys: push"
    with make_gym_env(EnvConfig(id=controls.id), render=True) as env:
        pace = controls.steps_a_second or env.metadata["render_fps"]
        env.reset()
        steps, score, over = 0, 0.0, False
        while not window.closed:
            prompt = "space: play again" if over else "" if steps else "press an arrow to start"
            picture = side_by_side([draw_env(env)], f"return {score:.1f}   {prompt}")
            pressed = window.show(captioned(picture, f"{keys}   r: restart   q: quit"), pace)
            # A tap that began and ended within one frame still counts.
            arrows = [key for key in pressed + window.held if key in controls.keys]
            if "r" in pressed or (over and "space" in pressed):
                env.reset()
                steps, score, over = 0, 0.0, False
            elif not over and (steps or arrows):
                idle = controls.idle[steps % len(controls.idle)]
                action = controls.keys[arrows[-1]] if arrows else idle
                _, reward, terminated, truncated, _ = env.step(action)
                steps, score, over = steps + 1, score + float(reward), terminated or truncated
                if over:
                    yield score
