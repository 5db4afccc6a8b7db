# @package _global_
env:
  name: puckworld_book
  id: rlrun/PuckWorldBook-v0
  solved_return: -11
agent:
  gamma: 0.85
  loss: huber # Or the target's unforeseeable jumps would swamp the rest.
schedule:
  total_steps: 60_000
