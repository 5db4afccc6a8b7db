"""rejax's Double DQN under the settings given as JSON. Prints its speed, compiling left out."""

import json
import sys
import time

import jax
from rejax import DQN

settings = json.loads(sys.argv[1])
hidden = tuple(settings.pop("hidden"))
algorithm = DQN.create(env="CartPole-v1", ddqn=True, skip_initial_evaluation=True, **settings)
# DQN.create always builds 64-64, whatever it is given.
network = algorithm.agent.clone(hidden_layer_sizes=hidden, activation=jax.nn.relu)
algorithm = algorithm.replace(agent=network, eval_callback=lambda *_: ())
key = jax.random.PRNGKey(0)
train = jax.jit(algorithm.train).lower(key).compile()
start = time.perf_counter()
state, _ = jax.block_until_ready(train(key))
print(json.dumps({"steps_per_second": int(state.global_step) / (time.perf_counter() - start)}))
